//go:build unix

package child

import (
	"cmp"
	_ "embed"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The watcher is a shell because a process must be left to act after a SIGKILL,
// and a shell is on every system, starts in a millisecond and needs no help from main.
//
//go:embed watch.sh
var watch string

// watcherTimeout bounds the wait for a watcher that something has stopped or killed.
const watcherTimeout = 2 * time.Second

// leaseDescriptor is where the watcher holds a lease. It is the highest that every shell can name.
const leaseDescriptor = 9

// Shell is the argv that runs a line of shell: in bash, which models write, if env has it.
func Shell(line string, env []string) []string {
	if bash, err := LookPath("bash", "", env); err == nil {
		return []string{bash, "-c", line}
	}
	return []string{shell(), "-c", line}
}

func shell() string {
	if runtime.GOOS == "android" {
		return "/system/bin/sh"
	}
	return "/bin/sh"
}

// tree is a program and its descendants, in a session of their own with the watcher.
type tree struct {
	leader   int
	lifeline *os.File // a socket to the watcher, which ends the tree when this is written to or closed
}

func start(cmd *exec.Cmd, s Spec) (*tree, error) {
	files := make([]*os.File, leaseDescriptor-2) // from descriptor 3 on; those that stay nil are closed
	copy(files[1:], s.Files)
	if s.Lease != "" {
		lease, err := takeLease(s.Lease)
		if err != nil {
			return nil, err
		}
		defer lease.Close() // the watcher's copy keeps the lock
		files[leaseDescriptor-3] = lease
	}
	sh := cmp.Or(s.shell, shell())
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
		err = syscall.SetNonblock(pair[0], true)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "lifeline"), os.NewFile(uintptr(pair[1]), "lifeline")
	defer theirs.Close()
	cmd.Args = append([]string{sh, "-c", watch, "tenon", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = sh
	files[0] = theirs
	cmd.ExtraFiles = files
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return &tree{cmd.Process.Pid, ours}, nil
}

func takeLease(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_SH); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// end has the watcher end the tree, and waits until the watcher is gone too.
func (t *tree) end() {
	_, _ = t.lifeline.WriteString("\n") // if this fails the watcher is gone, and sweep does its work
	_ = t.lifeline.SetReadDeadline(time.Now().Add(watcherTimeout))
	found, _ := io.ReadAll(t.lifeline)
	t.sweep(strings.Fields(string(found))...)
}

// sweep kills what is left in the group, the watcher included,
// in the other groups of the session and in the sessions that the watcher found.
func (t *tree) sweep(sessions ...string) {
	for _, pid := range allProcesses() {
		session, _ := unix.Getsid(pid)
		if session == t.leader || slices.Contains(sessions, strconv.Itoa(session)) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	_ = syscall.Kill(-t.leader, syscall.SIGKILL) // there may be nothing left
	t.lifeline.Close()
}
