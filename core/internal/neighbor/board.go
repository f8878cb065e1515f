// Package neighbor lets the sessions of one checkout know of each other, in one process or in several. Each notes
// on a shared board what it is about to change and what it has changed.
//
// The board is advice: nothing on it is synced, and what cannot be written or read is passed over.
// It imports no loop and no journal.
package neighbor

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
)

// A board is a folder. SESSION.jsonl has a session's entries, and SESSION.RANDOM.open is locked while it is open.
const (
	entriesSuffix  = ".jsonl"
	presenceSuffix = ".open"

	maxEntriesSize = 8 << 20 // bytes, past which a session's entries start anew
	keepFor        = 14 * 24 * time.Hour
)

// Board is one session's view. It is safe for concurrent use. The zero value has no other session, and keeps nothing.
type Board struct {
	dir, session string

	mu       sync.Mutex
	presence *flock.Flock
}

// Open touches nothing. The boards of all checkouts are in dir.
func Open(dir, top, session string) *Board {
	return &Board{dir: filepath.Join(dir, event.Hash([]byte(top))[:16]), session: session}
}

// Forget removes a session's entries from every board.
func Forget(dir, session string) {
	boards, _ := os.ReadDir(dir)
	for _, board := range boards {
		_ = os.Remove(filepath.Join(dir, board.Name(), session+entriesSuffix))
	}
}

// Join shows the session as open until Leave, or until the process dies.
func (b *Board) Join() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.dir == "" || b.presence != nil || os.MkdirAll(b.dir, 0o700) != nil {
		return
	}
	b.sweep()
	name := b.session + "." + rand.Text() + presenceSuffix // two processes may have one session open
	b.presence = flock.New(filepath.Join(b.dir, name), flock.SetPermissions(0o600))
	_ = b.presence.Lock()
}

// Leave undoes Join.
func (b *Board) Leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.presence != nil {
		_ = b.presence.Close()
		_ = os.Remove(b.presence.Path())
		b.presence = nil
	}
}

// sweep removes what sessions that are over have left.
func (b *Board) sweep() {
	files, _ := os.ReadDir(b.dir)
	for _, file := range files {
		path := filepath.Join(b.dir, file.Name())
		info, err := file.Info()
		if err == nil && time.Since(info.ModTime()) > keepFor && !durable.IsLocked(path) {
			_ = os.Remove(path)
		}
	}
}

// Neighbor is another session.
type Neighbor struct {
	ID        string
	Open      bool
	LastWrote time.Time // zero if it has changed nothing
}

// Neighbors lists the other sessions that are on the board, in the order of their IDs.
func (b *Board) Neighbors() (all []Neighbor) {
	if b.dir == "" {
		return nil
	}
	files, _ := os.ReadDir(b.dir)
	for _, file := range files {
		id, _, _ := strings.Cut(file.Name(), ".")
		if id == b.session {
			continue
		}
		if len(all) == 0 || all[len(all)-1].ID != id {
			all = append(all, Neighbor{ID: id})
		}
		n := &all[len(all)-1]
		if strings.HasSuffix(file.Name(), presenceSuffix) {
			n.Open = n.Open || durable.IsLocked(filepath.Join(b.dir, file.Name()))
		} else if info, err := file.Info(); err == nil {
			n.LastWrote = info.ModTime()
		}
	}
	return all
}

// entry begins or ends a piece of work. A session does one at a time, so any entry ends the one before it.
type entry struct {
	Time    time.Time `json:"time"`
	Begins  bool      `json:"begins,omitempty"`
	Command bool      `json:"command,omitempty"` // the work does not declare its changes
	Named   []string  `json:"named,omitempty"`   // the paths that a command says it will write
	Unknown bool      `json:"unknown,omitempty"` // it has ended, and what it changed was not seen
	// Changes are those that are about to be made, or that have been.
	Changes []event.Change `json:"changes,omitempty"`
}

// BeginEdit comes before a write whose changes are known.
func (b *Board) BeginEdit(changes []event.Change) { b.add(entry{Begins: true, Changes: changes}) }

// BeginCommand comes before the checkpoint of work whose changes will be observed.
func (b *Board) BeginCommand(named []string) { b.add(entry{Begins: true, Command: true, Named: named}) }

// End says what the work has changed.
func (b *Board) End(changes []event.Change) { b.add(entry{Changes: changes}) }

// EndUnseen ends work whose changes are not known.
func (b *Board) EndUnseen() { b.add(entry{Unknown: true}) }

func (b *Board) add(e entry) {
	if b.dir == "" {
		return
	}
	b.Join()
	path := filepath.Join(b.dir, b.session+entriesSuffix)
	if info, err := os.Stat(path); err == nil && e.Begins && info.Size() > maxEntriesSize {
		_ = os.Remove(path)
	}
	e.Time = time.Now()
	line, _ := json.Marshal(e) // of plain values
	_ = durable.AppendLine(path, string(line))
}

func (b *Board) entries(session string) (all []entry) {
	data, _ := os.ReadFile(filepath.Join(b.dir, session+entriesSuffix))
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			all = append(all, e)
		}
	}
	return all
}

// lastCommand is the entry with which this session's latest command began.
func (b *Board) lastCommand() (entry, bool) {
	for _, e := range slices.Backward(b.entries(b.session)) {
		if e.Command {
			return e, true
		}
	}
	return entry{}, false
}
