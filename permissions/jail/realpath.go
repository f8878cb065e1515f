package jail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Canonical is filepath.EvalSymlinks, and also spells the path as the disk does. A path that is compared with those
// of a jail must come from here.
func Canonical(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(resolved) {
		return resolved, err
	}
	return asOnDisk(resolved), nil
}

// realPath is Canonical for a path whose end may be missing, or may
// be a link to something missing. Respell may put another name in the place of one that a folder lacks.
func realPath(path string, linksLeft int, findMissing func(dir, name string) string) (string, error) {
	resolved, err := Canonical(path)
	if err == nil || !errors.Is(err, fs.ErrNotExist) || isFileSystemRoot(path) {
		return resolved, err
	}
	dir, err := realPath(filepath.Dir(path), linksLeft, findMissing)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, findMissing(dir, filepath.Base(path)))
	target, err := os.Readlink(path)
	if err != nil {
		return asOnDisk(path), nil //nolint:nilerr // not a link, so the name stands for itself
	}
	if linksLeft == 0 {
		return "", syscall.ELOOP
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return realPath(target, linksLeft-1, findMissing)
}

// hasLink reports whether a path, or a folder above it, is a link.
func hasLink(path string) bool {
	for ; !isFileSystemRoot(path); path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil {
			return true
		}
	}
	return false
}

// existingParent is the nearest folder above path that exists.
func existingParent(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Lstat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

// realPathOrSame is realPath, but leaves a path that cannot be resolved as it is.
func realPathOrSame(path string) string {
	resolved, err := realPath(path, maxLinks, equivalentName)
	if err != nil {
		return path
	}
	return resolved
}

func realPaths(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = realPathOrSame(path)
	}
	return resolved
}

func isFileSystemRoot(path string) bool { return filepath.Dir(path) == path }

// equivalentName returns the one entry of dir that reads the same as the missing
// name, or else name. A model retypes "é" and the narrow space of a screenshot's
// name in their plain forms, and must not make a twin of the file by that.
func equivalentName(dir, name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) {
		return name
	}
	entries, _ := os.ReadDir(dir) // an unreadable folder has no equivalent to offer
	want := normalizeName(name)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return normalizeName(e.Name()) != want })
	if len(entries) != 1 {
		return name
	}
	return entries[0].Name()
}

// normalizeName composes accents, and turns every kind of space into the plain one.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}
