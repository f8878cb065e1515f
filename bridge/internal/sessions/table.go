// Package sessions is the table of the sessions that a process has open. Every front end that runs turns gets
// its sessions here. The table alone creates, opens, shares, closes and deletes them, starts their MCP
// servers, and holds the limits on turns and idle sessions.
//
// It imports core and assemble, and knows nothing of any front end's protocol.
package sessions

import (
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/protocol/mcpclient"
)

// The table's errors wrap these, or those of core.
var (
	ErrStopping     = errors.New("tenon is stopping")
	ErrTooManyTurns = errors.New("turns are running or waiting for an answer, which is the limit")
	ErrElsewhere    = errors.New("open it from that folder")
)

// Limits bounds a table.
type Limits struct {
	Turns int // that run at once; 0 for any number
	Idle  int // sessions that stay open with no handle, window or turn
}

// Table has each session open at most once. It is safe for concurrent use.
type Table struct {
	app    *assemble.App
	limits Limits

	// mu is never held during I/O, and is taken after a slot's lock.
	mu       sync.Mutex
	slots    map[string]*slot
	idle     []*slot // the oldest first
	draining bool    // no turn may start
	stopping bool    // no session may be opened
}

// slot is the place of one ID in the table. It exists while it has a session or is pinned.
type slot struct {
	id string
	// changing is held while the session is opened, closed or deleted, so that these never overlap.
	changing sync.Mutex

	entry *entry // nil unless the session is open; written under both locks, so read under either
	pins  int    // handles, turns and operations under way; under the table's mu
}

// entry is one opening of a session.
type entry struct {
	slot    *slot
	session *core.Session
	opts    Options
	tools   *mcpclient.Set

	// These are under the table's mu.
	job     *core.Job // the last that was admitted
	deleted bool
}

// NewTable returns a table with no session open.
func NewTable(app *assemble.App, limits Limits) *Table {
	return &Table{app: app, limits: limits, slots: map[string]*slot{}}
}

// Handle is an open session, which is not closed as idle before Release. Close it only through the table.
type Handle struct {
	*core.Session
	Release func()
}

// Window is what a front end keeps beside a session that it shows. A session with a window is never idle.
type Window interface {
	// Opened is called before anyone else can find the session.
	Opened(*core.Session)
	// Closed is called once the session is closed, and may wait until its last records are shown.
	Closed()
}

// Window returns the window of a session that is open, or nil. It never waits.
func (t *Table) Window(id string) Window {
	if e := t.find(id); e != nil {
		return e.opts.Window
	}
	return nil
}

// find returns the entry of a session that is open, or nil.
func (t *Table) find(id string) *entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.slots[id]; s != nil {
		return s.entry
	}
	return nil
}

func (t *Table) isStopping() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stopping
}

// Windows lists the windows of all open sessions, in no order.
func (t *Table) Windows() (windows []Window) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.entry != nil && s.entry.opts.Window != nil {
			windows = append(windows, s.entry.opts.Window)
		}
	}
	return windows
}

// lock returns the slot of an ID, pinned and with its lock held.
func (t *Table) lock(id string) *slot {
	t.mu.Lock()
	s := t.slots[id]
	if s == nil {
		s = &slot{id: id}
		t.slots[id] = s
	}
	t.pin(s)
	t.mu.Unlock()
	s.changing.Lock()
	return s
}

func (t *Table) unlock(s *slot) {
	s.changing.Unlock()
	t.unpin(s)
}

// pin keeps a slot in the table and out of the idle list. The caller holds mu.
func (t *Table) pin(s *slot) {
	s.pins++
	t.idle = slices.DeleteFunc(t.idle, func(other *slot) bool { return other == s })
}

// unpin undoes a pin. If that leaves too many sessions idle, the oldest is closed in the background.
func (t *Table) unpin(s *slot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.pins--
	switch {
	case s.pins > 0:
	case s.entry == nil:
		delete(t.slots, s.id)
	case s.entry.opts.Window == nil:
		t.idle = append(t.idle, s)
	}
	for len(t.idle) > t.limits.Idle {
		oldest := t.idle[0]
		t.pin(oldest)
		go t.evict(oldest)
	}
}

// handle is for a slot that is locked and has a session.
func (t *Table) handle(s *slot) *Handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pin(s)
	return &Handle{Session: s.entry.session, Release: sync.OnceFunc(func() { t.unpin(s) })}
}
