// Package markdown quotes text so that it stays text where Markdown is drawn.
package markdown

import (
	"cmp"
	"strings"
)

// Code is text as a code span, on one line.
func Code(text string) string {
	text = cmp.Or(joinLines(text), " ")
	ticks := fence(text, 1)
	if len(ticks) > 1 || text[0] == ' ' && text[len(text)-1] == ' ' && strings.Trim(text, " ") != "" {
		text = " " + text + " " // a Markdown parser strips one space from each end
	}
	return ticks + text + ticks
}

// joinLines puts a space for each line end, and keeps all other white space.
func joinLines(text string) string { return strings.NewReplacer("\r", " ", "\n", " ").Replace(text) }

// Block is text as a fenced code block.
func Block(text string) string { return BlockOf("", text) }

// BlockOf is a Block that is coloured as a language.
func BlockOf(language, text string) string {
	ticks := fence(text, 3)
	return ticks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

// fence is a run of backticks that is longer than any in text.
func fence(text string, least int) string {
	run := 0
	for i := range len(text) {
		if text[i] == '`' {
			run++
		} else {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Escape is text as prose, to go inside a line.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range joinLines(text) {
		if strings.ContainsRune("\\`*_[]<>&!~#|", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
