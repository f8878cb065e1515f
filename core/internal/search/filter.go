package search

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxPattern = 4096 // bytes in a glob or a regular expression
	maxWild    = 16   // stars and braces in a glob, each of which multiplies the work of a match
)

// Filter picks files by a glob. One with no slash matches names at any depth, and
// one that begins with "!" picks all that it does not match. The zero value picks all.
type Filter struct {
	pattern string
	negated bool
	byName  bool
	suffix  string // all that matters of a pattern like "*.go"
	under   string // the folder that every match is in, with its slash
}

// NewFilter checks a glob.
func NewFilter(glob string) (Filter, error) {
	var f Filter
	f.pattern, f.negated = strings.CutPrefix(glob, "!")
	if len(glob) > maxPattern || strings.Count(glob, "*")+strings.Count(glob, "{") > maxWild || !doublestar.ValidatePattern(f.pattern) {
		return f, fmt.Errorf("%.100q is no usable glob; close each [ and {, and use at most %d of * and {", glob, maxWild)
	}
	if rest, ok := strings.CutPrefix(f.pattern, "**/"); ok && !strings.Contains(rest, "/") {
		f.pattern = rest
	}
	f.byName = !strings.Contains(f.pattern, "/")
	if f.pattern = strings.TrimPrefix(f.pattern, "./"); strings.HasSuffix(f.pattern, "/") {
		f.pattern += "**"
	}
	if rest, ok := strings.CutPrefix(f.pattern, "*"); ok && f.byName && isLiteral(rest) {
		f.suffix = rest
	}
	if dir, _ := doublestar.SplitPattern(f.pattern); dir != "." && !f.negated {
		f.under = dir + "/"
	}
	return f, nil
}

// SplitGlob parts a glob into the folder that it starts in and the rest.
func SplitGlob(glob string) (dir, rest string) {
	dir, rest = doublestar.SplitPattern(filepath.ToSlash(glob))
	return filepath.FromSlash(dir), "./" + rest
}

func isLiteral(glob string) bool { return !strings.ContainsAny(glob, `*?[{\`) }

func (f Filter) matches(name, base string) bool {
	switch {
	case f.pattern == "":
		return true
	case f.suffix != "":
		return strings.HasSuffix(base, f.suffix) != f.negated
	case f.byName:
		name = base
	}
	return doublestar.MatchUnvalidated(f.pattern, name) != f.negated
}

func (f Filter) mayHold(dir string) bool {
	dir += "/"
	return strings.HasPrefix(dir, f.under) || strings.HasPrefix(f.under, dir)
}
