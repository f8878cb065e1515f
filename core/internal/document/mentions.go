package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/mention"
)

var (
	// atPath is @PATH at the start of a word. A space in the path has a backslash before it.
	atPath = regexp.MustCompile(`(?:^|[\s(*_])@((?:\\ |[^\s\x00])+)`)
	fence  = regexp.MustCompile("^[ \t>]*(?:[-*] +|\\d+\\. +)?(```+|~~~+)(.*)")
	// literal is a code span or a comment. One that is not closed runs to the end, or each would be searched to there.
	literal = regexp.MustCompile("``[^\n]+?``|`[^`\n]+`|(?s:<!--.*?(?:-->|$))")
)

// punctuation may follow a mention, and is no part of it.
const punctuation = `,.:;?!)*_"'`

// Span is a part of a text, in bytes.
type Span struct{ Start, End int }

// fenced lists the blocks of code, with their fences. One that is not closed runs to the end.
func fenced(text string) (blocks []Span) {
	var open string
	var start, at int
	for line := range strings.Lines(text) {
		m := fence.FindStringSubmatch(line)
		switch {
		case m == nil:
		case open == "" && !strings.Contains(m[2], "`"): // with more of them it is a code span
			open, start = m[1], at
		case open != "" && strings.HasPrefix(m[1], open) && strings.TrimSpace(m[2]) == "":
			blocks = append(blocks, Span{start, at + len(strings.TrimRight(line, "\n"))})
			open = ""
		}
		at += len(line)
	}
	if open != "" {
		blocks = append(blocks, Span{start, len(text)})
	}
	return blocks
}

// Code lists all that is not prose, in order: blocks of code, code spans and comments.
func Code(text string) []Span {
	spans := fenced(text)
	for _, at := range literal.FindAllStringIndex(blanked(text, spans), -1) {
		spans = append(spans, Span{at[0], at[1]})
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	// A comment may hold a block.
	end := 0
	return slices.DeleteFunc(spans, func(s Span) bool {
		inside := s.Start < end
		end = max(end, s.End)
		return inside
	})
}

// Prose is a text with NUL bytes in place of its Code.
func Prose(text string) string { return blanked(text, Code(text)) }

func blanked(text string, spans []Span) string {
	out := []byte(text)
	for _, s := range spans {
		clear(out[s.Start:s.End])
	}
	return string(out)
}

// Mentions lists what follows each @ in the prose, once. Not all of it names a file: a person or a package may be meant.
// A name keeps the lines that it ends with, which mention.CutLines reads.
func Mentions(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	seen := map[string]bool{"": true}
	for _, m := range atPath.FindAllStringSubmatch(Prose(text), -1) {
		name := strings.TrimRight(m[1], punctuation)
		if _, from, _ := mention.CutLines(name); from == 0 { // any other fragment is a heading's
			name, _, _ = strings.Cut(name, "#")
		}
		name = strings.ReplaceAll(strings.TrimRight(name, punctuation), `\ `, " ")
		// On Windows a mere look at a path with two slashes first would call another machine.
		isRemote := len(name)-len(strings.TrimLeft(name, `/\`)) > 1
		if !seen[name] && !isRemote {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
