// Package subtree tells whether a path is a folder or lies below it. It compares
// clean paths as text, and does not look at the disk.
package subtree

import (
	"path/filepath"
	"strings"
)

// Find returns the first of the folders that holds path, and the path from there.
func Find(folders []string, path string) (index int, rel string, ok bool) {
	const sep = string(filepath.Separator)
	for i, folder := range folders {
		if path == folder {
			return i, ".", true
		}
		if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, sep)); ok && strings.HasPrefix(rest, sep) {
			return i, rest[len(sep):], true
		}
	}
	return 0, "", false
}

// Holds reports whether one of the folders holds path.
func Holds(folders []string, path string) bool {
	_, _, ok := Find(folders, path)
	return ok
}
