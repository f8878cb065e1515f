package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/internal/phrase"
)

// errNoSandbox is why a server is not started: it may run a project's own code, and nobody was asked.
var errNoSandbox = errors.New("there is no sandbox to run it in")

// launcher starts a server. Its stop function ends the server, and returns the end of what it wrote to stderr.
type launcher func(*tool.Workspace, Server) (pipe io.ReadWriteCloser, stop func() string, err error)

func launch(w *tool.Workspace, s Server) (io.ReadWriteCloser, func() string, error) {
	program, err := s.Find(w.Environ())
	if err != nil {
		return nil, nil, err
	}
	stderr := &child.Tail{Size: maxMessage}
	env, _ := w.Unapproved()
	spec := child.Spec{Argv: append([]string{program}, s.Argv[1:]...), Dir: w.Jail.Dir(), Env: env, Stderr: stderr}
	cleanup := func() []string { return nil }
	if !s.Unconfined {
		cleanup, err = confine(w, s, &spec)
		if err != nil {
			return nil, nil, err
		}
	}
	stdin, in, err := os.Pipe()
	if err != nil {
		cleanup()
		return nil, nil, err
	}
	defer stdin.Close()
	out, stdout := io.Pipe()
	spec.Stdin, spec.Stdout = stdin, stdout
	pipe := pipes{out, in}
	process, err := child.Start(spec)
	if err != nil {
		cleanup()
		return nil, nil, errors.Join(err, pipe.Close())
	}
	go func() {
		<-process.Done()
		stdout.Close()
	}()
	return pipe, func() string {
		process.Stop()
		cleanup()
		if code, _ := process.Wait(context.Background()); code > 0 {
			return phrase.OneLine(fmt.Sprintf("%s [exit code %d]", stderr, code))
		}
		return phrase.OneLine(stderr.String())
	}, nil
}

// confine lets the server write only to a temporary folder, and points the usual caches there.
func confine(w *tool.Workspace, s Server, spec *child.Spec) (cleanup func() []string, err error) {
	if _, err := w.Sandbox.Kind(); err != nil {
		return nil, fmt.Errorf("%w (%s); the user can set unconfined = true under [language_servers.%s]",
			errNoSandbox, phrase.OneLine(err.Error()), s.Name)
	}
	readable := append(installation(spec.Argv[0]), s.Readable...)
	getenv := func(name string) string { return child.Getenv(spec.Env, name) }
	c, err := w.Sandbox.WrapServer(spec.Argv, readable, getenv)
	if err != nil {
		return nil, err
	}
	spec.Argv = c.Argv
	spec.Attr = c.Attr
	spec.Env = slices.Concat(spec.Env, c.Env)
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOPLSCACHE", "CARGO_TARGET_DIR"} {
		spec.Env = append(spec.Env, name+"="+filepath.Join(child.Getenv(c.Env, "TMPDIR"), strings.ToLower(name)))
	}
	return c.Done, nil
}

// installation returns the paths of its own that a program must read to run, wherever it is installed.
func installation(program string) []string {
	resolved, _ := filepath.EvalSymlinks(program)
	modules := string(filepath.Separator) + "node_modules" + string(filepath.Separator)
	if prefix, _, found := strings.Cut(resolved, modules); found {
		return []string{prefix + modules}
	}
	return []string{resolved}
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }
