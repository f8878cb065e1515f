package patch

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenon/tenon/core/internal/text"
)

// marked ends each line of a text, and puts a mark before it.
func marked(mark, lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

// A hunk that is written from a change makes just that change, unless it fits in two places. It says the same in
// a shell command.
func FuzzHunkOfAChange(f *testing.F) {
	f.Add("package a\n\n", "func f() {", "\treturn 1", "\treturn 2\n\t// two", "}", "func g() {}")
	f.Add("a\nb", "a", "b", "", "", "a")
	f.Add("@@ x", "*** End Patch", "+\n-", "$HOME `x` \\", "*** End of File", "*** Add File: b")
	f.Add("  x", "", "x ", "“y” – z", "\n\n", "")
	f.Fuzz(func(t *testing.T, head, above, removed, added, below, tail string) {
		file := func(middle string) string {
			return marked("", head) + marked("", above) + marked("", middle) + marked("", below) + marked("", tail)
		}
		before, want := file(removed), file(added)
		both := before + want
		if !utf8.ValidString(both) || strings.ContainsAny(both, "\r\x00\ufeff") || above+removed+below == "" || before == want {
			return
		}
		patch := wrap("*** Update File: f\n@@\n" +
			marked(" ", above) + marked("-", removed) + marked("+", added) + marked(" ", below))
		got, _, err := update(before, patch)
		if miss, ok := errors.AsType[*text.Miss](err); ok && miss.Ambiguous {
			return
		}
		if err != nil || got != want {
			t.Fatalf("%q made %q of %q (%v), want %q", patch, got, before, err, want)
		}

		inCommand, err := InCommand("apply_patch <<'EOF'\n"+patch+"EOF\n", "")
		alone, _ := Parse(patch)
		if files, _ := Parse(inCommand); !reflect.DeepEqual(files, alone) {
			t.Fatalf("in a command, %q became %q (%v)", patch, inCommand, err)
		}
	})
}
