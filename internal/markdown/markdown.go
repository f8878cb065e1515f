// Package markdown quotes text so that it stays text where Markdown is drawn.
package markdown

import "strings"

// Code is text as a code span, on one line.
func Code(text string) string {
	text = strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := fence(text, 2)
	return ticks + " " + text + " " + ticks
}

// Block is text as a fenced code block.
func Block(text string) string {
	ticks := fence(text, 3)
	return ticks + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

// fence is a run of backticks that is longer than any in text.
func fence(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Escape is text as prose.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&!~#|", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
