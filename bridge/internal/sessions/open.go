package sessions

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/protocol/mcpclient"
)

// Options is what a front end brings to a session. All are optional but the Workspace of a new session.
// A session that is shared keeps the options that it was opened with.
type Options struct {
	// Workspace is an absolute path. A stored session that belongs to another folder is refused with ErrElsewhere.
	Workspace string
	Servers   []mcpclient.Server // besides those of the settings
	Editor    tool.Editor
	Window    Window

	// DeleteIfUnused has the session deleted when it is closed, if it never had a prompt.
	DeleteIfUnused bool
	// BeforeLoad may refuse a stored session before its journal is opened, since opening may write to it.
	BeforeLoad func() error
	// Change is made to the settings of a stored session.
	Change core.Change
	// Join opens a stored session even if another process is running it. Change is then not made, since it would
	// reach that turn.
	Join bool
}

// Create starts a session. With no id it gets a random one. If the id is taken, the error wraps fs.ErrExist.
func (t *Table) Create(id string, settings event.Settings, opts Options) (*Handle, error) {
	var s *slot
	if id != "" {
		s = t.lock(id) // so that of two callers with one ID, one fails
		defer t.unlock(s)
	}
	e, err := t.start(opts, func(with core.Options) (*core.Session, error) {
		with.ID = id
		return t.app.Host.New(opts.Workspace, settings, with)
	})
	if err != nil {
		return nil, err
	}
	if s == nil {
		s = t.lock(e.session.ID())
		defer t.unlock(s)
	}
	return t.add(s, e)
}

// Open shares a session that is open, or else loads it from its journal.
func (t *Table) Open(id string, opts Options) (*Handle, error) {
	s := t.lock(id)
	defer t.unlock(s)
	if s.entry == nil {
		return t.load(s, opts)
	}
	if err := opts.checkWorkspace(s.entry.session); err != nil {
		return nil, err
	}
	return t.handle(s), nil
}

// Reopen loads a session with new options. If it is open it is closed first, and a turn that it has is interrupted.
// A request from the wrong workspace is refused before that.
func (t *Table) Reopen(id string, opts Options) (*Handle, error) {
	s := t.lock(id)
	defer t.unlock(s)
	if s.entry != nil {
		if err := opts.checkWorkspace(s.entry.session); err != nil {
			return nil, err
		}
		t.closeSlot(s)
	}
	return t.load(s, opts)
}

// Fork copies a session, and opens the copy. A copy that cannot be opened is not kept.
func (t *Table) Fork(id string, opts Options) (*Handle, error) {
	fork, err := t.app.Host.Archive().Fork(id, 0)
	if err != nil {
		return nil, err
	}
	handle, err := t.Open(fork, opts)
	if err != nil {
		_ = t.Delete(fork) // the caller needs the first error
	}
	return handle, err
}

// load opens the stored session of a slot that is locked and empty.
func (t *Table) load(s *slot, opts Options) (*Handle, error) {
	if opts.BeforeLoad != nil {
		if err := opts.BeforeLoad(); err != nil {
			return nil, err
		}
	}
	e, err := t.start(opts, func(with core.Options) (*core.Session, error) {
		session, err := t.app.Host.Open(s.id, with)
		if err != nil {
			return nil, err
		}
		if err := opts.applyTo(session); err != nil {
			session.Close()
			return nil, err
		}
		return session, nil
	})
	if err != nil {
		return nil, err
	}
	return t.add(s, e)
}

func (o Options) applyTo(stored *core.Session) error {
	if err := o.checkWorkspace(stored); err != nil {
		return err
	}
	if err := stored.Elsewhere(); err != nil {
		if o.Join {
			return nil
		}
		return err
	}
	if o.Change == nil || !Alters(o.Change, stored) {
		return nil // nothing is written, so that a session on a full disk can still be read
	}
	_, err := stored.Send(o.Change).Wait()
	return err
}

// Alters reports whether a change would make any difference to a session.
func Alters(change core.Change, session *core.Session) bool {
	before := session.Status().Settings
	after := before
	change(&after)
	if len(after.Dirs) == 0 {
		after.Dirs = nil // as it is stored
	}
	return !reflect.DeepEqual(before, after)
}

func (o Options) checkWorkspace(session *core.Session) error {
	own := session.Status().Workspace
	if o.Workspace == "" || (core.Summary{Workspace: own}).In(o.Workspace) {
		return nil
	}
	return fmt.Errorf("session %s belongs to %s, not to %s; %w", session.ID(), own, o.Workspace, ErrElsewhere)
}

// start gets a session from the host through open, and starts its MCP servers.
func (t *Table) start(opts Options, open func(core.Options) (*core.Session, error)) (*entry, error) {
	if t.isStopping() {
		return nil, ErrStopping
	}

	e := &entry{opts: opts, tools: t.app.Tools()}
	admit := func(job *core.Job) error { return t.admit(e, job) }
	session, err := open(core.Options{Editor: opts.Editor, Tools: e.tools, Admit: admit, Shared: true})
	if err != nil {
		return nil, err
	}
	e.session = session
	t.app.RepairWorktree(session.Status().Workspace)
	if err := e.tools.Follow(t.wantedServers(e)); err != nil {
		t.closeSession(e)
		return nil, err
	}
	return e, nil
}

// StartServers starts an open session's MCP servers that have just been trusted, ahead of its next step.
func (t *Table) StartServers(id string) error {
	e := t.find(id)
	if e == nil {
		return nil
	}
	return e.tools.Update()
}

func (t *Table) wantedServers(e *entry) mcpclient.Wanted {
	opts := e.opts
	return func() (string, []mcpclient.Server, error) {
		workspace := cmp.Or(opts.Workspace, e.session.Status().Workspace)
		project, err := t.app.Settings.For(workspace)
		if err != nil {
			return "", nil, err
		}
		return workspace, t.app.Servers(project, opts.Servers), nil
	}
}

// add puts a session that has started into its slot, which is locked and empty.
func (t *Table) add(s *slot, e *entry) (*Handle, error) {
	if t.isStopping() { // if that begins later, whoever stops the table finds the slot, and waits for its lock
		t.closeSession(e)
		return nil, ErrStopping
	}
	e.slot = s
	if e.opts.Window != nil {
		e.opts.Window.Opened(e.session)
	}
	t.mu.Lock()
	s.entry = e
	t.mu.Unlock()
	return t.handle(s), nil
}
