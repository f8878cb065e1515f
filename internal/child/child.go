// Package child runs programs so that none outlives tenon, however tenon ends.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// drain is how long output is still read after a program ended. Only a daemon
// that it left behind keeps the pipe open that long.
const drain = 250 * time.Millisecond

// Spec says what to run. A nil Stdin is the null device.
type Spec struct {
	Argv           []string
	Dir            string
	Env            []string // the whole environment; its PATH finds the program
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Process is a running program with all that it starts.
type Process struct {
	cmd  *exec.Cmd
	tree *tree
	stop sync.Once
	done chan struct{}
	err  error
}

// Start runs a program with no terminal, in a process group of its own.
func Start(s Spec) (*Process, error) {
	program, err := LookPath(s.Argv[0], s.Dir, s.Env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: program, Args: s.Argv, Dir: s.Dir, Env: append([]string{}, s.Env...),
		Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr, WaitDelay: drain,
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	if p.tree, err = start(cmd); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	go func() {
		if p.err = cmd.Wait(); errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil
		}
		p.stop.Do(p.tree.sweep)
		close(p.done)
	}()
	return p, nil
}

// Done is closed when the program has ended, and what it left in its group with it.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop ends the program and its descendants, politely at first, and waits for that.
func (p *Process) Stop() {
	p.stop.Do(p.tree.end)
	<-p.done
}

// Wait returns the exit code, or -1 and the signal as an error. If ctx ends
// first it stops the program and returns the context's cause.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Stop()
		return -1, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](p.err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	} else if p.err != nil {
		return -1, p.err
	}
	return 0, nil
}

// Getenv is the last value that env gives name.
func Getenv(env []string, name string) (value string) {
	for _, pair := range env {
		if key, v, _ := strings.Cut(pair, "="); key == name || os.PathSeparator == '\\' && strings.EqualFold(key, name) {
			value = v
		}
	}
	return value
}

// LookPath finds a program by the PATH of env, not by tenon's own. Relative
// entries of the PATH are passed over: a workspace must not supply "ls".
func LookPath(name, dir string, env []string) (string, error) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or give its whole path", name)
}
