package search

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxPattern = 4096 // bytes in a glob or a regular expression
	maxChoices = 1024 // ways to pick from the braces of a glob, each of which is tried on every name
)

// Filter picks files by a glob. One with no slash matches names at any depth, and
// one that begins with "!" picks all that it does not match, and nothing in a folder
// whose name it matches. The zero value picks all.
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
	switch {
	case len(glob) > maxPattern || choices(glob) > maxChoices:
		return f, fmt.Errorf("glob %.100q is too long or has too many choices in braces; use a simpler one", glob)
	case !doublestar.ValidatePattern(f.pattern):
		return f, fmt.Errorf("%.100q is no usable glob; close each [ and {", glob)
	case strings.Contains("/"+f.pattern, "/../"):
		return f, fmt.Errorf("glob %.100q cannot go up with ..; give the folder to search as path", glob)
	}
	if rest, ok := strings.CutPrefix(f.pattern, "**/"); ok && !strings.Contains(rest, "/") {
		f.pattern = rest
	}
	f.byName = !strings.Contains(f.pattern, "/")
	if f.pattern = strings.TrimPrefix(strings.TrimPrefix(f.pattern, "./"), "/"); strings.HasSuffix(f.pattern, "/") {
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

// choices is no less than the number of globs that the braces stand for.
func choices(glob string) int {
	product := 1
	var open []int // the choices so far in each brace that is not closed
	for i := 0; i < len(glob) && product <= maxChoices; i++ {
		switch last := len(open) - 1; {
		case glob[i] == '\\':
			i++
		case glob[i] == '{':
			open = append(open, 1)
		case glob[i] == ',' && last >= 0:
			open[last]++
		case glob[i] == '}' && last >= 0:
			product, open = product*open[last], open[:last]
		}
	}
	return product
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

func (f Filter) mayHold(dir, base string) bool {
	if f.negated && f.byName {
		return f.matches(dir, base)
	}
	dir += "/"
	return strings.HasPrefix(dir, f.under) || strings.HasPrefix(f.under, dir)
}
