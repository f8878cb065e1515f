// Package winpath knows the spellings of a path on Windows. It works on text alone, so it is tested on every system.
package winpath

import (
	"regexp"
	"strings"
)

var (
	// bashDrive matches the start of a path as Git's bash spells it: /c or /c/Users.
	bashDrive = regexp.MustCompile(`^/([A-Za-z])(?:/|$)`)
	// drive matches the start of an absolute path, with or without the prefix that lifts the limit on its length.
	drive = regexp.MustCompile(`^(?://\?/)?([A-Za-z]):/`)
	// device matches a name that stands for a device in any folder. Before Windows 11 it does so with any extension.
	device = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?$`)
)

// CutDrive splits a path with slashes into its drive, spelled "C:/", and the rest.
func CutDrive(path string) (root, rest string, found bool) {
	for _, form := range []*regexp.Regexp{drive, bashDrive} {
		if m := form.FindStringSubmatch(path); m != nil {
			return strings.ToUpper(m[1]) + ":/", path[len(m[0]):], true
		}
	}
	return "", path, false
}

// Plain returns the file that Windows opens for a path with slashes and no drive. It drops the dots and spaces at
// the end of a name, and what follows a colon, which names a stream of the file. The file is not known if that
// leaves nothing of some name, as with ".. ".
func Plain(path string) (plain string, known bool) {
	known = true
	names := strings.Split(path, "/")
	for i, name := range names {
		if name != "" && name != "." && name != ".." {
			file, _, _ := strings.Cut(name, ":")
			names[i] = strings.TrimRight(file, ". ")
			known = known && names[i] != ""
		}
	}
	return strings.Join(names, "/"), known
}

// IsDevice reports whether a file's name is reserved on some version of Windows.
func IsDevice(name string) bool { return device.MatchString(name) }

// Glob respells a glob with slashes, and with its drive as "C:/". A backslash separates folders, unless the glob
// plainly uses it as an escape: then it stands before a bracket or a brace, and there are slashes or an escaped end.
func Glob(glob string) string {
	escapes := strings.Contains(glob, "/") || strings.Contains(glob, `\]`) || strings.Contains(glob, `\}`)
	out := []byte(glob)
	for i, c := range out {
		isEscape := escapes && i+1 < len(out) && strings.IndexByte("[]{}", out[i+1]) >= 0
		if c == '\\' && !isEscape {
			out[i] = '/'
		}
	}
	root, rest, _ := CutDrive(string(out))
	return root + rest
}
