package secret

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/permissions/ansi"
)

func TestASecretThatAnEscapeSequenceSplitsIsMasked(t *testing.T) {
	m := &Masker{}
	m.Add("correct horse battery")
	for line, secret := range map[string]string{
		"key ghp_" + strings.Repeat("aB3d", 9): "aB3d",
		"it is correct horse battery":          "horse",
		"postgres://me:hunter2hunter@db/x":     "hunter",
	} {
		for _, escape := range []string{"\x1b[01;31m\x1b[K", "\x1b(B", "\x1b]0;a title\a", "\x1b]8;;a b\x1b\\"} {
			for at := range len(line) {
				text := "\x1b[32mgreen\x1b[0m\n" + line[:at] + escape + line[at:] + "\n"
				stream := Stream{Masker: m}
				var streamed string
				for i := range len(text) {
					streamed += stream.Next(text[i : i+1])
				}
				for _, got := range []string{m.Mask(text), streamed + stream.Rest()} {
					if ansi.Strip(got) != "green\n"+m.Mask(line)+"\n" || strings.Contains(got, secret) {
						t.Fatalf("%q became %q", text, got)
					}
					if !strings.HasPrefix(got, "\x1b[32mgreen\x1b[0m\n") {
						t.Fatalf("%q lost the colour of another line: %q", text, got)
					}
				}
			}
		}
	}
}

func TestAStreamNeverCutsAnEscapeSequence(t *testing.T) {
	for _, text := range []string{strings.Repeat("\x1b[38;5;100m⠙", 9000), "a \x1b]0;a long title\a b \x1b[1 q c"} {
		stream := Stream{Masker: &Masker{}}
		var all string
		for rest := text; rest != ""; {
			size := min(len(text)/20, len(rest))
			piece := stream.Next(rest[:size])
			if hasEscape(ansi.Strip(piece)) || beforeUnfinishedEscape(piece) != piece {
				t.Fatalf("a piece ends with %q", piece[max(len(piece)-20, 0):])
			}
			all += piece
			rest = rest[size:]
		}
		if all+stream.Rest() != text {
			t.Error("the text has changed")
		}
	}
}

// Looking only at the end of a text finds what looking at all of it does.
func FuzzUnfinishedEscape(f *testing.F) {
	for _, text := range []string{"", "\x1b", "\x1b[m\x1b[1;", "\x1b[m\x1b]0;title\x1b", "\x1b]0;\na\x1b", "\x1b[1\x1b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := beforeUnfinishedEscape(text), unfinishedEscape().ReplaceAllString(text, ""); got != want {
			t.Errorf("%q is finished as far as %q, want %q", text, got, want)
		}
	})
}
