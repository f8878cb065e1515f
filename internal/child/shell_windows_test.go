package child

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func runLine(t *testing.T, shell, line string, args ...string) (output string, code int) {
	t.Helper()
	var out, complaints bytes.Buffer
	argv := slices.Concat([]string{shell, lineFlag, line, "name"}, args)
	p, err := Start(Spec{Argv: argv, Env: os.Environ(), Stdout: &out, Stderr: &complaints})
	if err != nil {
		t.Fatal(err)
	}
	code, err = p.Wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Log(complaints.String())
	return strings.ReplaceAll(out.String(), "\r\n", "\n"), code
}

// awkward is what a command line of Windows, or a shell that reads one, tends to change.
const awkward = `a\\b\ "c\" %PATH% $x * {d,e} ^&| é 日本`

func TestBashGetsItsLineAndItsArgumentsAsTheyAre(t *testing.T) {
	bash := gitBash(os.Environ())
	if bash == "" {
		t.Skip("Git for Windows is not installed")
	}
	long := strings.Repeat("x", 20_000)
	output, code := runLine(t, bash, `printf '%s\n' '`+awkward+long+`' "$@"`+"\nexit 7", awkward, "it's", "")
	if want := awkward + long + "\n" + awkward + "\nit's\n\n"; output != want || code != 7 {
		t.Errorf("it exited with %d, and printed %q", code, strings.ReplaceAll(output, long, "…"))
	}
}

func TestPowerShellGetsItsLineAsItIsAndGivesTheExitCode(t *testing.T) {
	for _, c := range []struct {
		line, output string
		code         int
	}{
		{"'" + awkward + "'; $args # a comment", awkward + "\n" + awkward + "\nit's ’\n", 0},
		{"[pscustomobject]@{Name='table'}; cmd /c exit 7", "table", 7},
		{"cmd /c exit 7; 'went on'", "went on\n", 0},
		{"Get-Item missing", "", 1},
		{"'not run'; (", "", 1},
	} {
		output, code := runLine(t, powerShell(os.Environ()), c.line, awkward, "it's ’")
		if !strings.Contains(output, c.output) || code != c.code {
			t.Errorf("%s exited with %d, and printed %q", c.line, code, output)
		}
	}
}

func TestALineThatIsTooLongForWindowsIsRefused(t *testing.T) {
	env := os.Environ()
	if _, err := Start(Spec{Argv: Shell(strings.Repeat("x", maxLine+1), env), Env: env}); !errors.Is(err, errLongLine) {
		t.Errorf("the error is %v", err)
	}
}

func TestOnlyTheBashBesideGitForWindowsIsTaken(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{
		"System32/bash.exe", "cygwin/bin/git.exe", "cygwin/bin/bash.exe",
		"Git/cmd/git.exe", "Git/mingw64/bin/git.exe", "Git/bin/bash.exe",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	ours, installed := filepath.Join(root, `Git\bin\bash.exe`), gitBash(nil)
	for folder, want := range map[string]string{`Git\cmd`: ours, `Git\mingw64\bin`: ours, `cygwin\bin`: installed} {
		path := "Path=" + filepath.Join(root, "System32") + ";" + filepath.Join(root, folder)
		if got := gitBash([]string{path}); got != want {
			t.Errorf("with git in %s, bash is %q, want %q", folder, got, want)
		}
	}
}
