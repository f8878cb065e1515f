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

// addTmp gives the command the session's /tmp, with what it needs of the real one.
func (s *Sandbox) addTmp(w *wrapping) (err error) {
	if !s.replacesTmp() {
		return nil
	}
	l, folders := &w.limits, s.jail.Folders()
	self, _ := os.Executable() // the helper fails without it, and says so
	needed := slices.Concat(
		[]string{l.dir, s.jail.Dir(), folders.Home, self, w.Argv[0]}, filepath.SplitList(w.Getenv("PATH")),
		s.tops(), folders.Library, s.opts.Readable, l.readable, l.writable, l.hidden,
	)
	l.tmp = w.temp.tmp()
	l.carried, err = w.session.carry(slices.Concat(needed, existing(needed...)))
	l.tmpIsOurs = !slices.ContainsFunc(l.carried, func(path string) bool { return path != string(w.temp) })
	if w.Access == permissions.Write {
		l.writable = append(l.writable, l.tmp)
	}
	w.witness.ownTmp = true
	return err
}

// addNetwork gives the command the session's loopback and a way to the proxy, as far as the kind of sandbox can.
func (w *wrapping) addNetwork() error {
	l, port := &w.limits, proxyPort
	switch {
	case l.network || w.witness.kind.network == noNetwork:
		return nil
	case w.witness.kind.network == ownNamespace:
		ours, theirs, err := newLink()
		if err != nil {
			return err
		}
		l.linked, w.files = true, []*os.File{theirs}
		leave := w.session.loopback.connect(ours, w.Program)
		w.atEnd(func() {
			theirs.Close()
			w.witness.tried.Store(new(leave()))
		})
	case w.Proxy != nil:
		own, stop, err := listenForProxy(w.Proxy)
		if err != nil {
			return err
		}
		w.atEnd(stop)
		port = own
		l.ports = append(slices.Clone(w.HostPorts), port)
	}
	if w.Proxy != nil {
		w.witness.proxied = true
		w.env = append(w.env, proxyEnv(port, w.Getenv)...)
	}
	return nil
}

// baseLimits are those that reading and writing commands share.
func (s *Sandbox) baseLimits(found findings) limits {
	folders := s.jail.Folders()
	hidden := s.hiddenPaths()
	return limits{
		dir:      s.jail.Dir(),
		roots:    folders.Roots,
		hidden:   hidden,
		shown:    libraryIn(folders, hidden),
		secret:   found.secret,
		network:  s.opts.Network,
		memoryMB: s.opts.MemoryMB,
		image:    s.opts.Image,
	}
}

// allowReading opens the workspace, its repositories and what programs need to start.
func (s *Sandbox) allowReading(l *limits, r request) {
	folders := s.jail.Folders()
	project := slices.Concat(s.tops(), s.gitDirs(), folders.Library, s.opts.Readable, s.opts.Writable)
	l.readable = slices.Concat(systemFolders(), toolFolders(folders, r.Getenv("PATH")), existing(project...))
	// Git stops at an include that it cannot read, so those of the user's config are opened.
	// One in the repository's config could name any file, so it stays closed.
	for _, top := range s.repositoryTops(*r.found) {
		personal := existing(s.jail.GitStartup(top).Personal...)
		l.readable = append(l.readable, slices.DeleteFunc(personal, s.jail.IsSecret)...)
	}
	if r.server {
		l.readable = append(l.readable, existing(r.readable...)...)
		l.live = l.roots
	} else {
		l.secret = slices.Concat(l.secret, s.outsideConfinement())
	}
}

// allowWriting opens the workspace and git's data, and freezes the guarded files among them.
// It returns the guarded files that are missing, and must be removed if the command makes them.
func (s *Sandbox) allowWriting(l *limits, r request) (mustNotAppear []string) {
	folders, gitDirs := s.jail.Folders(), s.gitDirs()
	writable := slices.Concat(folders.Roots, gitDirs, s.opts.Writable)
	l.writable = outermost(existing(writable...))

	// Only what exists can be frozen, so a missing folder of hooks is made.
	for _, folder := range within(l.writable, r.found.hooks) {
		if _, err := os.Lstat(folder); err == nil {
			continue
		}
		if err := os.MkdirAll(folder, 0o755); err == nil {
			r.found.guarded = append(r.found.guarded, folder)
		}
	}
	// A rule closes a path, not a file. So the file must not get a new path by a move of the folder that it is in.
	guarded := slices.Clone(r.found.guarded)
	for _, path := range r.found.secret {
		if s.jail.IsGuarded(path) {
			guarded = append(guarded, path)
		}
	}
	guards := guardStartup(within(l.writable, append(guarded, gitDirs...)), gitDirs, folders.Roots)
	l.frozen = guards.frozen
	l.pinned = guards.pinned
	return guards.missing
}

func (s *Sandbox) addStandIns(name string, w *wrapping) error {
	l := &w.limits
	mounted := within(l.covered(), l.secret)
	var tracked []string
	for _, paths := range s.tracked(*w.found, mounted) {
		tracked = append(tracked, paths...)
	}
	needStandIn := tracked
	if name == "firejail" { // which would show root an empty file for any other
		needStandIn = mounted
	}
	if len(needStandIn) == 0 {
		return nil
	}
	if len(tracked) > 0 {
		w.env = append(w.env, standInEnv(w.Getenv)...)
	}
	dir, err := w.ownFolder()
	if err != nil {
		return err
	}
	return l.makeStandIns(dir, needStandIn)
}

// createdSince lists the guarded files that an earlier scan did not find. A new repository is not one of them.
func (s *Sandbox) createdSince(before findings) (created []string) {
	now, _ := s.scan() // what an incomplete scan finds is still worth naming
	for _, path := range slices.Concat(now.guarded, now.secret) {
		isGuarded := s.jail.IsGuarded(path) || slices.Contains(now.guarded, path)
		isNew := !slices.Contains(before.guarded, path) && !slices.Contains(before.secret, path)
		if isGuarded && isNew && filepath.Base(path) != ".git" {
			created = append(created, path)
		}
	}
	return created
}
