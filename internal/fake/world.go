package fake

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Key is the API key that a world's programs are given.
const Key = "not-a-real-key-0123456789"

const asProgram = "TENON_TEST_AS_PROGRAM"

// Main is a TestMain whose test binary is also the program under test, so that
// tests run, signal and kill a real process without building one.
func Main(m *testing.M, program func() int) {
	if os.Getenv(asProgram) != "" {
		os.Exit(program())
	}
	os.Exit(m.Run())
}

// World is a workspace, a state folder and a model, all of which end with the test.
type World struct {
	T     testing.TB
	Root  string // holds the others, and is outside the workspace
	Work  string
	State string
	Model *Model
	Env   map[string]string // an empty value leaves the variable out
	// Program is the path of the tenon to start, if that is not the test binary.
	Program string
}

// NewWorld makes a world in which tenon reaches no server but the world's own.
func NewWorld(t testing.TB) *World {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &World{
		T:     t,
		Root:  root,
		Work:  filepath.Join(root, "my project"),
		State: filepath.Join(root, "state"),
		Model: NewModel(t),
	}
	nothing := strings.TrimSuffix(w.Model.URL, "/v1") + "/nothing"
	w.Env = map[string]string{
		asProgram: "1", "GORACE": "atexit_sleep_ms=0",
		"PATH": os.Getenv("PATH") + string(os.PathListSeparator) + root, "HOME": filepath.Join(root, "home"),
		"TMPDIR": filepath.Join(root, "tmp"), "TENON_HOME": w.State, "TENON_MODEL": "openai/mock",
		"OPENAI_BASE_URL": w.Model.URL, "OPENAI_API_KEY": Key, "OLLAMA_HOST": nothing, "LLAMACPP_HOST": nothing,
		"LMSTUDIO_HOST": nothing, "VLLM_HOST": nothing,
	}
	if runtime.GOOS == "windows" {
		w.Env["USERPROFILE"] = w.Env["HOME"]
		w.Env["TMP"] = w.Env["TMPDIR"]
	}
	err = errors.Join(os.Mkdir(w.Work, 0o755), os.Mkdir(w.Env["HOME"], 0o755), os.Mkdir(w.Env["TMPDIR"], 0o755))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// Path is the absolute path of a name in the workspace.
func (w *World) Path(name string) string { return filepath.Join(w.Work, name) }

// Write makes a file, by its name from the workspace, and returns its path.
func (w *World) Write(name, content string) string {
	w.T.Helper()
	path := w.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		w.T.Fatal(err)
	}
	return path
}

// Absent is what Read returns for no file.
const Absent = "<absent>"

// Read returns a file's content.
func (w *World) Read(name string) string {
	data, err := os.ReadFile(w.Path(name))
	if err != nil {
		return Absent
	}
	return string(data)
}

// Command is the program with these arguments, in the workspace.
func (w *World) Command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		w.T.Fatal(err)
	}
	cmd := exec.Command(cmp.Or(w.Program, self), args...)
	cmd.Dir = w.Work
	for name, value := range w.Env {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// Ran is how a run of the program went.
type Ran struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the program to its end.
func (w *World) Run(stdin string, args ...string) Ran {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.T.Fatal(err)
	}
	Lacks(w.T, stderr.String(), "DATA RACE", Key)
	return Ran{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Has fails the test unless text holds each of the parts.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%.4000s", part, text)
		}
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}
