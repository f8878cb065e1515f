package secret

import (
	"strings"

	"github.com/tenon/tenon/permissions/ansi"
)

// A terminal's escape sequence can stand inside a secret, as when grep colours a part of one. A reader
// sees the secret whole, so secrets are also looked for in the text without its sequences.

var (
	unfinishedEscape = lazyRegexp(`\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\a\x1b\n]*\x1b?|[ -/]*)$`)
	colourPattern    = lazyRegexp(`\x1b\[[0-9;:]*m`)
)

func hasEscape(text string) bool { return strings.IndexByte(text, ansi.Escape) >= 0 }

// maskAcrossEscapes is Mask for a text with escape sequences. A line loses them only if they hid a secret.
func (m *Masker) maskAcrossEscapes(text string) string {
	lines := strings.Split(m.replace(text, maskOf), "\n")
	plain := m.replace(ansi.Strip(text), maskOf)
	plainLines := strings.Split(plain, "\n")
	if len(lines) != len(plainLines) { // they hid a secret of several lines
		return plain
	}
	for i, line := range lines {
		if line != plainLines[i] && strings.Contains(plainLines[i], maskPrefix) && ansi.Strip(line) != plainLines[i] {
			// The next line begins in the colour that it would have had.
			lines[i] = plainLines[i] + strings.Join(colourPattern().FindAllString(line, -1), "")
		}
	}
	return strings.Join(lines, "\n")
}

// beforeUnfinishedEscape drops a sequence at the end of text that more text may complete.
func beforeUnfinishedEscape(text string) string {
	// A sequence is on one line. It holds no second escape, but for the one that begins its terminator.
	from := max(strings.LastIndexByte(text, '\n')+1, strings.LastIndexByte(text[:max(len(text)-1, 0)], ansi.Escape))
	if at := unfinishedEscape().FindStringIndex(text[from:]); at != nil {
		return text[:from+at[0]]
	}
	return text
}

// offsetWithEscapes turns an offset in ansi.Strip(text) into the first that matches it in text.
func offsetWithEscapes(text string, offset int) int {
	for from, to := range ansi.All(text) {
		if from >= offset {
			break
		}
		offset += to - from
	}
	return offset
}
