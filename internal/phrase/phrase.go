// Package phrase fits counts, lists and other people's text into a message. It imports nothing else of ours.
package phrase

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Count is a number with its noun, whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// First is the first items of a list, and then one that counts the rest. It leaves the list as it is.
func First(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(slices.Clone(items[:most]), fmt.Sprintf("and %d more", len(items)-most))
}

// OneLine puts one space for each run of white space and control characters, and none at the ends.
func OneLine(text string) string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}

// Shorten keeps at most so many characters, of which the last is an ellipsis if any were left out.
func Shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}
