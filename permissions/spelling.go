package permissions

import (
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// FoldName gives one form to all the spellings that a file system may take for one name. Those of macOS ignore case,
// by Unicode's full rules in which "ß" is "ss", and do not tell an "é" of one character from that of two.
func FoldName(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// withoutPrivate gives the name that people know a resolved path by on macOS, where /tmp, /var and /etc are links
// into /private. It gives any other path as it is.
func withoutPrivate(name string) string {
	rest, inside := strings.CutPrefix(name, "/private/")
	top, _, _ := strings.Cut(rest, "/")
	if inside && (top == "tmp" || top == "var" || top == "etc") {
		return "/" + rest
	}
	return name
}

// spellings lists the names of a resolved path that a rule is tried on.
func spellings(name string, compare caseRule) []string {
	short := withoutPrivate(name)
	// On another system the two may be different files, and only a rule that asks or denies may err that way.
	if short == name || compare == exactCase && runtime.GOOS != "darwin" {
		return []string{name}
	}
	return []string{name, short}
}
