package search

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Pattern is a compiled regular expression that is matched against single lines.
type Pattern struct {
	re    *regexp.Regexp
	ascii bool // it names no character outside ASCII
}

// Compile checks a regular expression.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	if expr == "" || len(expr) > maxPattern {
		return nil, fmt.Errorf("pattern must have from 1 to %d bytes", maxPattern)
	}
	ascii := !strings.ContainsFunc(expr, func(r rune) bool { return r >= utf8.RuneSelf })
	if ignoreCase {
		expr = "(?i)" + expr
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("pattern: %w; it is RE2, so put a backslash before a literal ( [ { * + ? or |", err)
	}
	return &Pattern{re, ascii}, nil
}

type matcher struct{ *Pattern }

func (p *Pattern) matcher() *matcher { return &matcher{p} }

// next finds the first line of data that matches, without its newline, or gives -1.
func (m *matcher) next(data []byte) (start, end int) {
	for line := range bytes.Lines(data) {
		bare := bytes.TrimSuffix(line, []byte("\n"))
		if m.re.Match(bytes.TrimSuffix(bare, []byte("\r"))) {
			return start, start + len(bare)
		}
		start += len(line)
	}
	return -1, -1
}
