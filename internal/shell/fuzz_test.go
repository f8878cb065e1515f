package shell_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
)

func singleQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// A word that is quoted in any of the shell's three ways is the word that is judged and run, or else nothing is run without a shell.
func FuzzQuoting(f *testing.F) {
	f.Add(`a b'"\$(rm x)*{a,b}` + "`\n;é")
	f.Add("a\r\nb\\\nc")
	g := newGate(f)
	f.Fuzz(func(t *testing.T, word string) {
		if word == "" || !utf8.ValidString(word) ||
			strings.Contains(word, "\x00") { // arguments are JSON, and a NUL is refused
			return
		}
		escaped := strings.ReplaceAll(`\`+strings.Join(strings.Split(word, ""), `\`), "\\\n", "'\n'")
		doubleQuoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(word) + `"`
		for _, quoted := range []string{singleQuoted(word), doubleQuoted, escaped} {
			s, want := g.analyze("prog "+quoted), []string{"prog", word}
			if s.Argv != nil && !slices.Equal(s.Argv, want) {
				t.Errorf("%q is run as %q", quoted, s.Argv)
			}
			doubted := slices.ContainsFunc(
				s.Parts,
				func(p permissions.Part) bool { return p.Opaque || slices.Contains(p.Words, "?") },
			)
			if !doubted && (len(s.Parts) != 1 || !slices.Equal(s.Parts[0].Words, want)) {
				t.Errorf("%q is judged as %+v", quoted, s.Parts)
			}
		}
	})
}

// A command that changes something does not come to pass for a reading one inside another shell.
func FuzzWrapping(f *testing.F) {
	for _, commands := range labelled(f) {
		f.Add(commands[len(commands)-1])
	}
	g := newGate(f)
	f.Fuzz(func(t *testing.T, command string) {
		s := g.analyze(command)
		if s.Risk == permissions.Read || len(s.Parts) == 1 && s.Parts[0].Opaque { // which may be no command at all
			return
		}
		for _, wrapper := range []string{"sh -c -- ", "env bash -c -- ", "eval "} {
			wrapped := g.analyze(wrapper + singleQuoted(command))
			if wrapped.Risk != s.Risk &&
				!slices.ContainsFunc(
					wrapped.Parts,
					func(p permissions.Part) bool { return p.Opaque || p.Risk == permissions.Destructive },
				) {
				t.Errorf("%q is %s, and after %q it is %s", command, s.Risk, wrapper, wrapped.Risk)
			}
		}
	})
}

func TestACarriageReturnHidesNoCommand(t *testing.T) {
	g := newGate(t)
	for _, command := range []string{"echo a\r#; rm a.txt", "echo a \\\r\nrm a.txt", "cat <<E\r\nE\r\nrm a.txt\r\n", "git reset --hard\r\n"} {
		if risk := g.analyze(command).Risk; risk != permissions.Destructive {
			t.Errorf("%q is %s", command, risk)
		}
	}
}

// Each word of the analysis's own source is tried as a program, so none that it knows is missed.
func TestAProgramMayLackItsArguments(t *testing.T) {
	var names []string
	for _, file := range []string{"call.go", "git.go", "readers.go", "writers.go"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, regexp.MustCompile(`\b[a-z][a-z0-9-]*\b`).FindAllString(string(source), -1)...)
	}
	slices.Sort(names)
	nothing := func(string) (permissions.Path, bool) { return permissions.Path{}, false }
	for _, name := range slices.Compact(names) {
		for _, command := range []string{name, "./" + name, name + " -c", "git " + name} {
			if len(shell.AnalyzeIn(".", command, nothing).Parts) == 0 {
				t.Errorf("there is nothing to judge %q by", command)
			}
		}
	}
}
