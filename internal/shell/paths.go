package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// This file says which files the words of a command name.

// dirs is the folders that the shell may be in at some point. Nil is "any".
type dirs []string

func (d dirs) union(other dirs) dirs {
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(d, other))))
	if d == nil || other == nil || len(both) > 16 {
		return nil
	}
	return both
}

// startsOf lists the folders that a name may start at. For a rooted name that is one, and empty.
func (d dirs) startsOf(name string) dirs {
	if rooted(name) {
		return dirs{""}
	}
	return d
}

// use is what a program does with a path.
type use int

const (
	lists    use = iota // its name and attributes only
	reads               // if it exists
	writes              // whether or not it exists
	mentions            // nothing known; it counts only if it is a secret
)

// touch notes a path, and reports whether that is all that the word can mean.
func (a *analysis) touch(w word, at dirs, how use) (resolved bool) {
	name := w.text
	w.glob = w.glob || onWindows && strings.ContainsAny(name, "*?") // there a program may expand what the shell did not
	switch {
	case w.unknown || at == nil && !rooted(name):
		return false
	case w.glob:
		name = globFolder(name)
	case name == "" || name == "-" || isDevice(name):
		return true
	}
	for _, dir := range at.startsOf(name) {
		path, exists := a.look(join(dir, name))
		path.OnlyRead = how != writes
		// Listing a secret file shows no more than listing its folder does.
		if how == lists && path.Zone == permissions.Secret && !path.Folder {
			path, exists = a.look(filepath.Dir(path.Name))
			path.OnlyRead = true
		}
		counts := (exists || how == writes) && (how != mentions || path.Zone == permissions.Secret)
		if counts {
			a.addPath(path)
		}
	}
	return !w.glob && !climbs(w.text)
}

// readsIfSecret notes a file that is read from a repository, and so need not be on the disk.
func (a *analysis) readsIfSecret(name string) {
	if path, _ := a.look(name); path.Zone == permissions.Secret {
		path.OnlyRead = true
		a.addPath(path)
	}
}

func (s *Script) addPath(path permissions.Path) {
	if !slices.Contains(s.Paths, path) {
		s.Paths = append(s.Paths, path)
	}
}

func isDevice(name string) bool {
	return among(name, "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/urandom")
}

// globFolder is the folder that all of a glob's matches are in.
func globFolder(glob string) string {
	return filepath.Dir(glob[:strings.IndexAny(glob+"*", "*?[{")] + "x")
}

// climbs reports whether a name has ".." after a folder. The system takes that from where a link leads, and not from
// the name before it.
func climbs(name string) bool {
	return strings.Contains(strings.TrimLeft(filepath.ToSlash(name), "./")+"/", "/../")
}

// rooted reports whether a name does not start at the folder that the shell is in.
func rooted(name string) bool {
	name = filepath.ToSlash(name)
	return strings.HasPrefix(name, "/") || filepath.VolumeName(name) != "" || name == "~" || strings.HasPrefix(name, "~/")
}

// clean is path.Clean that also knows where a path on Windows starts.
func clean(name string) string { return filepath.ToSlash(filepath.Clean(name)) }

func join(dir, name string) string {
	if dir == "" || dir == "." {
		return name
	}
	return dir + "/" + name
}
