package wordset

import (
	"slices"
	"strings"
	"testing"
)

// One pass finds what a search for each word does.
func FuzzAnyIn(f *testing.F) {
	words := []string{"error", "err!", "exception", "×", "ab"}
	set := New(words...)
	for _, text := range []string{"", "e", "ab", "an erro", "ererr! x", "2×", "exceptional"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
		if got := set.AnyIn(text); got != want {
			t.Errorf("%q gives %v", text, got)
		}
	})
}
