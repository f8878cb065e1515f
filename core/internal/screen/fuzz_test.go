package screen

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// No control is left in the text, plain text stays as it is, and it does not matter in what pieces the lines come.
func FuzzScreen(f *testing.F) {
	f.Add("10%\r\x1b[K100%\n\x1b[1;31mred\x1b[0m\b\a")
	f.Add("a\nb\n\x1b7\x1b[2A\x1b[3Cc\x1b[1K\x1b8\x1b[J\x1b]0;title\a\x1b[H\x1bMé")
	f.Add(strings.Repeat("line\n", height+1) + "\x1b[999F\x1b[s")
	f.Fuzz(func(t *testing.T, printed string) {
		if !utf8.ValidString(printed) {
			return
		}
		const controls = "\x1b\r\b\a"
		shown := draw(printed)
		if strings.ContainsAny(shown, controls) || !strings.ContainsAny(printed, controls) && shown != printed {
			t.Errorf("%q is shown as %q", printed, shown)
		}
		if byLine := draw(slices.Collect(strings.Lines(printed))...); byLine != shown {
			t.Errorf("%q is shown as %q, but line by line as %q", printed, shown, byLine)
		}
	})
}
