//go:build unix

package child

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// TestMain lets the test binary stand in for the programs that the tests run.
func TestMain(m *testing.M) {
	if os.Getenv("SELF") == "" {
		os.Exit(m.Run())
	}
	switch role, args := os.Args[1], os.Args[2:]; role {
	case "args":
		fmt.Printf("%q", args)
	case "parent":
		if _, err := Start(Spec{Argv: args[1:], Env: os.Environ(), Stdout: os.Stdout, shell: args[0]}); err != nil {
			panic(err)
		}
		time.Sleep(time.Minute)
	default:
		stay(role, args)
	}
}

// stay says that it is ready, and lives until it is ended. It is not meant to last
// the minute, and says so if it does.
func stay(role string, args []string) {
	terminated := make(chan os.Signal, 1)
	switch role {
	case "group":
		_ = syscall.Setpgid(0, 0)
	case "session":
		_, _ = syscall.Setsid()
	case "tidy":
		signal.Notify(terminated, syscall.SIGTERM)
	}
	if slices.Contains(args, "deaf") {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
	}
	fmt.Println("ready")
	select {
	case <-terminated:
		time.Sleep(30 * time.Millisecond) // the work of tidying up
		fmt.Println("tidied")
	case <-time.After(time.Minute):
		fmt.Println("survived")
	}
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func environ(t *testing.T, more ...string) []string {
	t.Helper()
	return append([]string{"SELF=" + self(t), "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}, more...)
}

// eachShell runs a test with each shell that is installed, in the place of /bin/sh.
func eachShell(t *testing.T, test func(t *testing.T, sh string)) {
	t.Parallel()
	for _, name := range []string{"dash", "bash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			sh := filepath.Join(t.TempDir(), "sh")
			if err := os.Symlink(path, sh); err != nil {
				t.Fatal(err)
			}
			test(t, sh)
		})
	}
}

func begin(t *testing.T, s Spec) *Process {
	t.Helper()
	p, err := Start(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func run(t *testing.T, s Spec) (output string, code int, err error) {
	t.Helper()
	var out bytes.Buffer
	s.Stdout, s.Stderr = &out, &out
	code, err = begin(t, s).Wait(t.Context())
	return out.String(), code, err
}

// witness is a pipe that a whole tree holds open, so its end shows that all are gone.
type witness struct {
	*bufio.Reader
	theirs *os.File
}

func newWitness(t *testing.T) witness {
	t.Helper()
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close() })
	return witness{bufio.NewReader(ours), theirs}
}

func (w witness) awaitReady(t *testing.T, processes int) {
	t.Helper()
	w.theirs.Close()
	for range processes {
		if line, err := w.ReadString('\n'); line != "ready\n" {
			t.Fatalf("read %q, %v", line, err)
		}
	}
}

func (w witness) awaitEnd(t *testing.T, want string) {
	t.Helper()
	if got, err := io.ReadAll(w); string(got) != want || err != nil {
		t.Errorf("the last words were %q, %v; want %q", got, err, want)
	}
}

func needProc(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
}

func TestWaitSaysHowAProgramEnded(t *testing.T) {
	eachShell(t, func(t *testing.T, sh string) {
		for _, tt := range []struct {
			line, output string
			code         int
			err          string
		}{
			{"echo a; echo b >&2; echo c", "a\nb\nc\n", 0, "<nil>"},
			{"exit 3", "", 3, "<nil>"},
			{"kill -s KILL $$", "", -1, "signal: killed"},
			{"read -r line || echo no input", "no input\n", 0, "<nil>"},
			{"wait; echo no children", "no children\n", 0, "<nil>"},
			{"(: >&3) 2>/dev/null || echo no lifeline", "no lifeline\n", 0, "<nil>"},
		} {
			output, code, err := run(t, Spec{Argv: []string{sh, "-c", tt.line}, shell: sh})
			if output != tt.output || code != tt.code || fmt.Sprint(err) != tt.err {
				t.Errorf("%s gave %q, %d, %v", tt.line, output, code, err)
			}
		}
	})
}

func TestArgumentsAreNeverInterpreted(t *testing.T) {
	eachShell(t, func(t *testing.T, sh string) {
		args := []string{"", "a b", "$HOME", "$(echo x)", "`echo x`", "*", "; echo x", "'\"\\", "a\nb", "-c", "\xff"}
		program := filepath.Join(t.TempDir(), "-a=b $x;*")
		if err := os.Symlink(self(t), program); err != nil {
			t.Fatal(err)
		}
		output, _, _ := run(t, Spec{Argv: append([]string{program, "args"}, args...), Env: environ(t), shell: sh})
		if want := fmt.Sprintf("%q", args); output != want {
			t.Errorf("got %s, want %s", output, want)
		}
	})
}

func TestAProgramGetsItsFolderItsInputAndOnlyItsEnvironment(t *testing.T) {
	t.Setenv("OURS", "leaked")
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for _, env := range [][]string{nil, {"A=1", "A=2"}} {
		output, _, _ := run(
			t,
			Spec{
				Argv:  Shell(`read -r line; echo "$line $(pwd) $A$OURS"`, nil),
				Dir:   dir,
				Env:   env,
				Stdin: strings.NewReader("in\n"),
			},
		)
		if want := "in " + dir + " " + Getenv(env, "A") + "\n"; output != want {
			t.Errorf("got %q, want %q", output, want)
		}
	}
}

func TestAProgramIsFoundByItsOwnPath(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for name, mode := range map[string]os.FileMode{"a/tool": 0o600, "b/tool": 0o700, "c/tool": 0o700, "sh": 0o700} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, mode)); err != nil {
			t.Fatal(err)
		}
	}
	for _, tt := range []struct{ name, dir, path, want string }{
		{"tool", "", "ROOT/a:ROOT/b:ROOT/c", "ROOT/b/tool"},
		{"tool", "", "b:ROOT/c", "ROOT/c/tool"},
		{"sh", "ROOT", ":.", "sh is not on the PATH"},
		{"sh", "ROOT", "", "sh is not on the PATH"},
		{"./tool", "ROOT/c", "ROOT/b", "ROOT/c/tool"},
		{"./tool", "c", "", "ROOT/c/tool"},
		{"./sh", "", "", "ROOT/sh"},
		{"ROOT/b/tool", "ROOT/c", "", "ROOT/b/tool"},
		{"ROOT/a/tool", "", "", "cannot run ROOT/a/tool: permission denied"},
	} {
		rooted := strings.NewReplacer("ROOT", root).Replace
		got, err := LookPath(rooted(tt.name), rooted(tt.dir), []string{"PATH=" + rooted(tt.path)})
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, rooted(tt.want)) {
			t.Errorf("%+v gave %s", tt, got)
		}
	}
}

func TestAMissingFolderIsNamed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gone")
	if _, err := Start(Spec{Argv: Shell("true", nil), Dir: dir}); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
}

type shape struct {
	name, line string
	processes  int
	proc       bool
}

func shapes() []shape {
	return []shape{
		{"one program", `exec "$SELF" stay`, 1, false},
		{"a pipeline", `exec 4>&1; "$SELF" stay >&4 | "$SELF" stay`, 2, false},
		{"deaf to TERM", `trap '' TERM; "$SELF" stay deaf & "$SELF" stay deaf`, 2, false},
		{"another group, orphaned", `("$SELF" group deaf &); "$SELF" group; :`, 2, true},
		{"another session", `"$SELF" session deaf & "$SELF" session; :`, 2, false},
		{"after TERM to its own group", `trap '' TERM; kill 0; "$SELF" stay`, 1, false},
	}
}

func eachShape(t *testing.T, test func(t *testing.T, sh string, s shape)) {
	eachShell(t, func(t *testing.T, sh string) {
		// Most of the time is spent waiting to send KILL, so all run at once, whatever -parallel says.
		var all sync.WaitGroup
		for _, s := range shapes() {
			all.Go(func() {
				t.Run(s.name, func(t *testing.T) {
					if s.proc {
						needProc(t)
					}
					test(t, sh, s)
				})
			})
		}
		all.Wait()
	})
}

func TestStopEndsTheWholeTree(t *testing.T) {
	eachShape(t, func(t *testing.T, sh string, s shape) {
		w := newWitness(t)
		p := begin(t, Spec{Argv: []string{sh, "-c", s.line}, Env: environ(t), Stdout: w.theirs, shell: sh})
		w.awaitReady(t, s.processes)
		p.Stop()
		w.awaitEnd(t, "")
	})
}

// The watcher runs by itself here, with its /proc taken away, so that nothing else can end what it misses.
func TestTheWatcherFindsTheTreeWithNoProc(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	eachShell(t, func(t *testing.T, sh string) {
		w := newWitness(t)
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		if err != nil {
			t.Fatal(err)
		}
		ours, theirs := os.NewFile(uintptr(pair[0]), "lifeline"), os.NewFile(uintptr(pair[1]), "lifeline")
		defer ours.Close()
		defer theirs.Close()
		const line = `"$SELF" session deaf & "$SELF" group & "$SELF" tidy; :`
		cmd := exec.Command(sh, "-c", strings.ReplaceAll(watch, "/proc/", "/missing/"), "tenon", sh, "-c", line)
		cmd.Env, cmd.Stdout, cmd.ExtraFiles = environ(t), w.theirs, []*os.File{theirs}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		w.awaitReady(t, 3)
		fmt.Fprintln(ours)
		_ = cmd.Wait()
		w.awaitEnd(t, "tidied\n")
	})
}

// A watcher that is stopped halfway stands for one that a busy machine gives no time.
func TestStopFinishesWhatASlowWatcherBegan(t *testing.T) {
	t.Parallel()
	needProc(t)
	w := newWitness(t)
	p := begin(
		t,
		Spec{
			Argv:   []string{"/bin/sh", "-c", `trap 'kill -STOP 0' TERM; "$SELF" session deaf & wait`},
			Env:    environ(t),
			Stdout: w.theirs,
		},
	)
	w.awaitReady(t, 1)
	p.Stop()
	w.awaitEnd(t, "")
}

func TestAKilledParentLeavesNothing(t *testing.T) {
	eachShape(t, func(t *testing.T, sh string, s shape) {
		w := newWitness(t)
		parent := exec.CommandContext(t.Context(), self(t), "parent", sh, sh, "-c", s.line)
		parent.Env, parent.Stdout = environ(t, "SHELLOPTS=errexit:noglob"), w.theirs
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		w.awaitReady(t, s.processes)
		_ = parent.Process.Kill()
		_ = parent.Wait()
		w.awaitEnd(t, "")
	})
}

func TestStopLetsAProgramBehindAShellTidyUp(t *testing.T) {
	needProc(t)
	eachShell(t, func(t *testing.T, sh string) {
		w := newWitness(t)
		p := begin(t, Spec{Argv: []string{sh, "-c", `"$SELF" tidy; :`}, Env: environ(t), Stdout: w.theirs, shell: sh})
		w.awaitReady(t, 1)
		p.Stop()
		w.awaitEnd(t, "tidied\n")
	})
}

func TestWhatAProgramLeavesBehindEndsWithIt(t *testing.T) {
	for _, role := range []string{"stay", "group"} {
		t.Run(role, func(t *testing.T) {
			if t.Parallel(); role == "group" {
				needProc(t)
			}
			w := newWitness(t)
			input, release := io.Pipe()
			// The leftover holds the pipe of stderr too, which must not keep Wait waiting.
			p := begin(
				t,
				Spec{
					Argv:   Shell(`"$SELF" `+role+` deaf & read -r _; :`, nil),
					Env:    environ(t),
					Stdin:  input,
					Stdout: w.theirs,
					Stderr: io.Discard,
				},
			)
			w.awaitReady(t, 1)
			release.Close()
			if code, err := p.Wait(t.Context()); code != 0 || err != nil {
				t.Errorf("got %d, %v", code, err)
			}
			w.awaitEnd(t, "")
		})
	}
}

func TestAnIdleTimeoutForShellsDoesNotEndAProgram(t *testing.T) {
	eachShell(t, func(t *testing.T, sh string) {
		output, _, err := run(
			t,
			Spec{Argv: []string{sh, "-c", "command -p sleep 0.3; echo lived"}, Env: []string{"TMOUT=0.001"}, shell: sh},
		)
		if output != "lived\n" {
			t.Errorf("got %q, %v", output, err)
		}
	})
}

// slowStart is a writer that is held up, the first time, until well after the program has ended.
type slowStart struct {
	release io.Closer
	got     []byte
}

func (w *slowStart) Write(p []byte) (int, error) {
	if w.got == nil {
		w.release.Close()
		time.Sleep(2 * drainTimeout)
	}
	w.got = append(w.got, p...)
	return len(p), nil
}

func TestASlowWriterLosesNoOutput(t *testing.T) {
	t.Parallel()
	input, release := io.Pipe()
	out := &slowStart{release: release}
	_, err := begin(
		t,
		Spec{Argv: Shell("echo first; read -r _; echo last", nil), Stdin: input, Stdout: out},
	).Wait(
		t.Context(),
	)
	if string(out.got) != "first\nlast\n" || err != nil {
		t.Errorf("got %q, %v", out.got, err)
	}
}

func TestACancelStopsOnlyAProgramThatStillRuns(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	why := errors.New("out of time")
	cancel(why)
	if code, err := begin(
		t,
		Spec{Argv: []string{self(t), "stay"}, Env: environ(t)},
	).Wait(
		ctx,
	); code != -1 ||
		!errors.Is(err, why) {
		t.Errorf("a running program gave %d, %v", code, err)
	}
	ended := begin(t, Spec{Argv: Shell("exit 3", nil)})
	<-ended.Done()
	for range 20 {
		if code, err := ended.Wait(ctx); code != 3 || err != nil {
			t.Fatalf("one that had ended gave %d, %v", code, err)
		}
	}
}

func TestNoDescriptorLeaks(t *testing.T) {
	needProc(t)
	round := func() int {
		_, _, _ = run(t, Spec{Argv: Shell("echo", nil), Stdin: strings.NewReader("")})
		begin(t, Spec{Argv: []string{self(t), "stay"}, Env: environ(t), Stdout: io.Discard}).Stop()
		if _, err := Start(Spec{Argv: Shell("\x00", nil), Stdout: io.Discard}); err == nil {
			t.Error("started a program with a NUL in its arguments")
		}
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	if first, second := round(), round(); second > first {
		t.Errorf("%d descriptors became %d", first, second)
	}
}

func TestALeaseIsHeldUntilTheTreeHasEndedThoughTenonLetGo(t *testing.T) {
	eachShell(t, func(t *testing.T, sh string) {
		lease, w := filepath.Join(t.TempDir(), "lease"), newWitness(t)
		p := begin(t, Spec{Argv: []string{self(t), "stay", "deaf"}, Env: environ(t), Stdout: w.theirs, Lease: lease, shell: sh})
		w.awaitReady(t, 1)
		lock := flock.New(lease)
		if free, err := lock.TryLock(); free || err != nil {
			t.Fatalf("the lease of a running program is free: %v, %v", free, err)
		}
		p.tree.lifeline.Close() // as tenon's death does
		AwaitLease(lease)
		if free, err := lock.TryLock(); !free || err != nil {
			t.Errorf("the lease is still held: %v", err)
		}
		lock.Close()
		w.awaitEnd(t, "")
	})
}
