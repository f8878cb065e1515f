package ansi

import (
	"regexp"
	"slices"
	"testing"
)

var grammar = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]*[0-~])`)

// The sequences that are found are exactly those of the grammar.
func FuzzSequences(f *testing.F) {
	f.Add("plain")
	f.Add("\r\x1b[2K\x1b[1;32m45%\x1b[0m \x1b[?25l\x1b[1 q\x1b(B\x1b7")
	f.Add("\x1b]0;a title\a \x1b]8;;\xff é\x1b\\ \x1bPcut\n\a \x1b_cut\x1b[m \x1b^\a\x1bX")
	f.Add("\x1b\x1b[1\n\x1b[ 1m\x1b \x7f\x1bé\x1b[12\x1b")
	f.Fuzz(func(t *testing.T, text string) {
		var got [][]int
		for from, to := range All(text) {
			got = append(got, []int{from, to})
		}
		if want := grammar.FindAllStringIndex(text, -1); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q has sequences at %v, want %v", text, got, want)
		}
		if got, want := Strip(text), grammar.ReplaceAllString(text, ""); got != want {
			t.Errorf("%q is stripped to %q, want %q", text, got, want)
		}
	})
}
