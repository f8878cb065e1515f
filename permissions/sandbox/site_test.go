//go:build linux || darwin

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

type site struct {
	testing.TB
	*Sandbox
	root string
}

func newSite(t testing.TB, opts Options) site {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{
		"w/a", "w/.env", "w/deep/er/server.key", "w/.git/config", "w/.git/hooks/pre-commit", "w/.git/index", "w/.tenon/config.toml", "w/.vscode/tasks.json",
		"home/.ssh/id", "home/notes", "home/.cache/go-build/x", "state/login.json", "state/skills/a/run.sh", "extra/a", "outside", "tmp/x",
	} {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("content\n"), 0o644))
	}
	self, _ := os.Executable()
	opts.Readable = append(opts.Readable, self)
	j, jailErr := jail.New(
		jail.Folders{Roots: []string{root + "/w"}, Private: []string{root + "/state"}, Home: root + "/home"},
	)
	if err = errors.Join(err, jailErr); err != nil {
		t.Fatal(err)
	}
	s := site{t, New(opts, j), root}
	if _, err := s.Kind(); err != nil {
		t.Skip("this system cannot run it: ", err)
	}
	return s
}

// command wraps a script, and returns it ready to start.
func (s site) command(p Program, script string) (*exec.Cmd, Command) {
	self, _ := os.Executable()
	env := map[string]string{"PATH": "/usr/bin:/bin", "TMPDIR": s.root + "/tmp"}
	p.Argv = []string{"/bin/sh", "-c", script}
	p.Getenv = func(name string) string { return env[name] }
	c, err := s.WrapCommand(p)
	if err != nil {
		s.Fatal(err)
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.root+"/w", c.Attr
	cmd.ExtraFiles = append([]*os.File{nil}, c.Files...)
	cmd.Env = append([]string{"PATH=" + env["PATH"], "SELF=" + self, "GORACE=atexit_sleep_ms=0"}, c.Env...)
	return cmd, c
}

func (s site) run(access permissions.Risk, script string) (string, error) {
	cmd, c := s.command(Program{Access: access}, script)
	defer c.Done()
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s site) expect(access permissions.Risk, works bool, scripts ...string) {
	s.Helper()
	for _, script := range scripts {
		if out, err := s.run(access, script); (err == nil) != works || strings.Contains(out, "the sandbox failed") {
			s.Errorf("able to %s, %q gave %v: %s", access, script, err, out)
		}
	}
}
