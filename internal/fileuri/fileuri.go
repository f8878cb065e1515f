// Package fileuri reads and writes the URIs by which editors, MCP clients and language servers name files.
// It imports nothing else of ours.
package fileuri

import (
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
)

// Of returns the URI of an absolute path.
func Of(path string) *url.URL {
	// Windows has no slash before its drive.
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
}

// Parse returns the path and the fragment of a URI, if that names a local file.
func Parse(uri string) (path, fragment string, ok bool) {
	u, err := url.Parse(uri)
	if err != nil && strings.HasPrefix(uri, "file:///") { // some editors do not escape a "%"
		u, err = url.Parse(strings.ReplaceAll(uri, "%", "%25"))
	}
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return "", "", false
	}
	path = filepath.FromSlash(u.Path)
	if u.Host != "" && u.Host != "localhost" {
		if runtime.GOOS != "windows" {
			return "", "", false
		}
		return `\\` + u.Host + path, u.Fragment, true // a share, such as \\wsl.localhost\Ubuntu
	}
	if filepath.VolumeName(path[1:]) != "" { // file:///C:/a
		path = path[1:]
	}
	return path, u.Fragment, true
}
