package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tenon/tenon/permissions"
)

// Program is a command to confine.
type Program struct {
	Argv   []string
	Access permissions.Risk
	// Getenv reads the program's environment. Its PWD, if set, is the folder that it starts in.
	Getenv     func(string) string
	Background bool // the ports that it listens on are opened to the user too
	// Proxy serves the command's own listener, which is its only way out, until Command.Done closes that. It is called
	// on a goroutine of its own, and not at all if the network is open or the kind of sandbox has no way out.
	Proxy     func(net.Listener)
	HostPorts []int    // of the user's loopback, which the command may reach
	Shared    []string // folders from SharedFolder that this command may write to
	AtEnd     func()   // if set, it is called when a confined command has ended
}

// Command is how to start a confined program.
type Command struct {
	Argv  []string
	Attr  *syscall.SysProcAttr // for the process that is started, or one that leads to it; may be nil
	Env   []string             // to add
	Files []*os.File           // to become its descriptors from 4 on
	// Done must be called when the program has ended. It names the files that make
	// code run later which the program has created: only those that exist can be guarded.
	Done func() (created []string)

	witness *witness
}

// request is a program to confine.
type request struct {
	Program
	found    *findings // of a scan that is still fresh; nil for a new one
	server   bool      // it keeps running, and is no part of a session
	readable []string  // more paths for a server
}

// WrapCommand confines a command.
func (s *Sandbox) WrapCommand(p Program) (Command, error) {
	return s.wrap(request{Program: p, found: s.latest.Swap(nil)})
}

// WrapServer confines a reading program that keeps running, and so must be able to
// read files that are written after its start. It may also read the given paths.
func (s *Sandbox) WrapServer(argv, readable []string, getenv func(string) string) (Command, error) {
	p := Program{Argv: argv, Access: permissions.Read, Getenv: getenv}
	return s.wrap(request{Program: p, server: true, readable: readable})
}

// wrapping is a command on its way to being confined.
type wrapping struct {
	request
	limits  limits
	session *Session
	temp    tempFolder
	witness *witness
	env     []string
	files   []*os.File
	cleanup []func() // for its end, the last first
}

func (w *wrapping) atEnd(f func()) { w.cleanup = append(w.cleanup, f) }

func (w *wrapping) end() {
	for _, f := range slices.Backward(w.cleanup) {
		f()
	}
}

// ownFolder makes a temporary folder that no other command can write to.
func (w *wrapping) ownFolder() (string, error) {
	dir, err := os.MkdirTemp(string(w.temp), "")
	if err != nil {
		return "", fmt.Errorf("the sandbox's temporary folder: %w", err)
	}
	w.atEnd(func() { _ = os.RemoveAll(dir) }) // what stays goes with the session
	w.limits.share(dir)
	return dir, nil
}

func (s *Sandbox) wrap(r request) (Command, error) {
	name, err := s.Kind()
	if err != nil {
		return Command{}, err
	}
	if r.found == nil {
		fresh, complete := s.scan()
		if !complete {
			return Command{}, errors.New(
				"the workspace, with your skills, has too many folders or secret files for the sandbox")
		}
		r.found = &fresh
	}
	w := &wrapping{request: r, session: s.session, witness: &witness{sandbox: s, kind: kinds()[name], access: r.Access}}
	if w.session == nil || r.server {
		w.session = &Session{}
		w.atEnd(w.session.Close)
	}
	if r.AtEnd != nil {
		w.atEnd(r.AtEnd)
	}
	c, err := s.build(name, w)
	if err != nil {
		w.end()
		return Command{}, err
	}
	c.Done = func() []string {
		w.end()
		if r.Access != permissions.Write {
			return nil
		}
		return s.createdSince(*r.found)
	}
	return c, nil
}

// build works out the limits, and has the named kind of sandbox apply them.
func (s *Sandbox) build(name string, w *wrapping) (Command, error) {
	temp, err := w.session.open(w.Getenv("TMPDIR"))
	if err != nil {
		return Command{}, err
	}
	w.temp = temp
	w.limits = s.baseLimits(*w.found)
	l := &w.limits
	if w.Access == permissions.Write {
		for _, path := range s.allowWriting(l, w.request) {
			w.atEnd(func() { _ = os.Remove(path) }) // it is mostly not there
		}
	} else {
		s.allowReading(l, w.request)
	}
	for _, dir := range append(existing(w.Shared...), temp.scratch()) {
		l.share(dir)
	}
	if err := s.addStandIns(name, w); err != nil {
		return Command{}, err
	}
	if !w.server {
		l.dir = cmp.Or(w.Getenv("PWD"), l.dir)
		l.kept = true
		if name != "docker" { // whose image has its own tools
			w.env = append(w.env, s.openCaches(l, w.Getenv)...)
		}
		if err := errors.Join(s.addNpmSettings(w), s.addTmp(w), w.addNetwork()); err != nil {
			return Command{}, err
		}
	}
	if name == "seatbelt" {
		// Apple's git and compilers start through xcrun. Its own cache stays closed, since it says what they run.
		w.env = append(w.env, "xcrun_db="+filepath.Join(temp.scratch(), "xcrun_db"))
	}
	c, err := kinds()[name].wrap(*l, w.Argv)
	c.Env = append([]string{"TMPDIR=" + temp.scratch(), "GIT_OPTIONAL_LOCKS=0"}, w.env...)
	c.Files = w.files
	c.witness = w.witness
	return c, err
}
