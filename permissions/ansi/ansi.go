// Package ansi finds a terminal's escape sequences. What masks an output and what draws it both use this, so they
// agree on what a reader will see. It imports no other part of tenon.
package ansi

import (
	"iter"
	"strings"
)

// Escape is the byte that begins a sequence.
const Escape = '\x1b'

// Len is the length of the sequence that text begins with, or 0. The grammar is that of ECMA-48. It is not
// a regexp, because a progress bar is mostly sequences and its command would have to wait for one.
func Len(text string) int {
	if len(text) < 2 || text[0] != Escape {
		return 0
	}
	end := 0
	switch text[1] {
	case '[':
		end = finalEnd(text, skip(text, 2, '0', '?'), '@')
	case ']', 'P', 'X', '^', '_':
		end = stringEnd(text)
	}
	if end > 0 {
		return end
	}
	return finalEnd(text, 1, '0') // which takes the first two bytes of a malformed one of those
}

// skip returns the offset of the first byte, from at on, that is not in a range.
func skip(text string, at int, low, high byte) int {
	for at < len(text) && low <= text[at] && text[at] <= high {
		at++
	}
	return at
}

// finalEnd returns the offset after any intermediate bytes and the final byte that follows them, or 0.
func finalEnd(text string, at int, lowestFinal byte) int {
	at = skip(text, at, ' ', '/')
	if at < len(text) && lowestFinal <= text[at] && text[at] <= '~' {
		return at + 1
	}
	return 0
}

// stringEnd returns the offset after a control string, such as a title, or 0 if that does not end on its line.
func stringEnd(text string) int {
	stop := 1 + strings.IndexAny(text[1:], "\a\x1b\n")
	for _, terminator := range []string{"\a", "\x1b\\"} {
		if strings.HasPrefix(text[stop:], terminator) {
			return stop + len(terminator)
		}
	}
	return 0
}

// All yields where each sequence in text begins and ends.
func All(text string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for at := 0; ; {
			i := strings.IndexByte(text[at:], Escape)
			if i < 0 {
				return
			}
			at += i
			size := Len(text[at:])
			if size > 0 && !yield(at, at+size) {
				return
			}
			at += max(size, 1)
		}
	}
}

// Strip returns text without its sequences.
func Strip(text string) string {
	var plain strings.Builder
	done := 0
	for from, to := range All(text) {
		plain.WriteString(text[done:from])
		done = to
	}
	if done == 0 {
		return text
	}
	plain.WriteString(text[done:])
	return plain.String()
}
