package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/internal/durable"
)

// Only a turn that began here with consolidation on is ever sent to a model. The hook enrols
// it with a line in pending/SESSION, which no older turn, fork or import has. How far a
// session has come is in the namespace's file, and is committed with the notes that it gave.

const (
	firstSweep  = 20 * time.Second // after a turn's start or a compaction
	nextSweep   = time.Minute      // while anything is left
	closedAfter = 10 * time.Minute // unused for so long, a session counts as closed or killed
	quietFor    = 30 * time.Second // with no session written to, before a local model is asked
	oldest      = 7 * 24 * time.Hour

	maxSessions = 20 // the latest that were enrolled
	maxRequests = 10 // in a sweep in the background
)

func (m *Memory) pendingDir() string { return filepath.Join(m.Dir, "pending") }

// stamp tells a turn from one at the same place in another session of the same ID.
func stamp(seq int, at time.Time) string { return fmt.Sprint(seq, "@", at.UnixMilli()) }

func (m *Memory) enrol(session string, t hook.Turn, name string) error {
	return durable.AppendLine(filepath.Join(m.pendingDir(), session), stamp(t.Seq, t.Time)+" "+name)
}

// enrolment is the lines of a session's file: the namespace by a turn's stamp, and by
// "done" the size that the journal had when nothing was left.
func (m *Memory) enrolment(session string) map[string]string {
	data, _ := os.ReadFile(filepath.Join(m.pendingDir(), session)) // what cannot be read is not sent
	lines := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if f := strings.Fields(line); len(f) == 2 && strings.HasSuffix(line, "\n") && filepath.Base(f[1]) == f[1] {
			lines[f[0]] = f[1]
		}
	}
	return lines
}

// Compacted has the part of a session before its compaction consolidated soon.
func (m *Memory) Compacted(string) { m.scheduleSweep(firstSweep) }

// scheduleSweep has a sweep made after a while, unless one is due already. Nothing waits for it.
func (m *Memory) scheduleSweep(after time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil || m.DryRun {
		return
	}
	m.timer = time.AfterFunc(after, func() {
		m.mu.Lock()
		m.timer = nil
		m.mu.Unlock()
		s := sweep{Memory: m, background: true}
		if err := s.run(context.Background()); err != nil {
			m.Log.Info("memory: consolidation failed", "error", err)
		}
		if s.left {
			m.scheduleSweep(nextSweep)
		}
	})
}

// freeLocalModel frees a local model for a turn.
func (m *Memory) freeLocalModel() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cancelLocal != nil {
		m.cancelLocal()
	}
}

// Consolidated is what consolidation did.
type Consolidated struct {
	Requests, Notes int
	Spent           event.Usage
}

// Consolidate does now what would be done later, without waiting for sessions to lie unused.
func (m *Memory) Consolidate(ctx context.Context) (Consolidated, error) {
	s := sweep{Memory: m}
	err := s.run(ctx)
	return s.Consolidated, err
}

// sweep is one pass over the enrolled sessions.
type sweep struct {
	*Memory
	Consolidated
	background bool
	left       bool // something waits for a later sweep
}

func (s *sweep) run(ctx context.Context) (failed error) {
	files, _ := os.ReadDir(s.pendingDir()) // with no folder there are none
	if len(files) == 0 {
		return nil
	}
	// One process at a time, so that no part is paid for twice. A kill frees the lock.
	lock := flock.New(filepath.Join(s.Dir, "consolidate.lock"), flock.SetPermissions(0o600))
	defer lock.Close()
	got, err := lock.TryLock()
	if err == nil && !got && !s.background {
		got, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if !got {
		s.left = err == nil
		return err
	}
	sessions, err := s.Host.Archive().List()
	if err != nil {
		return err
	}
	enrolled := map[string]bool{}
	for _, f := range files {
		enrolled[f.Name()] = true
	}
	sessions = slices.DeleteFunc(sessions, func(session core.Summary) bool {
		return time.Since(session.Updated) > oldest || !enrolled[session.ID]
	})
	s.dropStaleEnrolments(files, sessions)
	for _, session := range sessions[:min(len(sessions), maxSessions)] {
		err := s.session(ctx, session)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("session %s: %w", session.ID, err))
		}
	}
	return failed
}

// dropStaleEnrolments removes the files of sessions that are gone or too old.
func (s *sweep) dropStaleEnrolments(files []os.DirEntry, current []core.Summary) {
	for _, f := range files {
		isCurrent := slices.ContainsFunc(current, func(session core.Summary) bool { return session.ID == f.Name() })
		info, err := f.Info()
		if err == nil && !isCurrent && time.Since(info.ModTime()) > closedAfter {
			_ = os.Remove(filepath.Join(s.pendingDir(), f.Name())) // or else the next sweep does
		}
	}
}

// errLater says that a part must wait.
var errLater = errors.New("not now")

func (s *sweep) session(ctx context.Context, session core.Summary) error {
	enrolled := s.enrolment(session.ID)
	size := fmt.Sprint(session.Size)
	if enrolled["done"] == size {
		return nil
	}
	o, err := s.Options(session.Workspace)
	if err != nil || !o.Consolidate {
		return err
	}
	stored, err := s.Host.Archive().Read(session.ID)
	if err != nil {
		return err
	}
	// Of a session that may still be in use, only what was compacted is taken.
	whole := stored.State != "running" && (!s.background || time.Since(session.Updated) >= closedAfter)
	s.left = s.left || !whole
	r := read(stored.Records)
	through := r.compacted
	if whole {
		through = r.Seq
	}
	for _, p := range r.parts(enrolled, through) {
		o.Name = p.name
		p.session = session.ID
		if err := s.part(ctx, s.Store(o), p); err != nil { // a later part must not move the mark past this one
			s.left = true
			if errors.Is(err, errLater) {
				return nil
			}
			return err
		}
	}
	if !whole {
		return nil
	}
	return durable.AppendLine(filepath.Join(s.pendingDir(), session.ID), "done "+size)
}

// busy reports whether a turn may be at work in any process.
func (s *sweep) busy() bool {
	sessions, _ := s.Host.Archive().List() // it has just been read
	return len(sessions) > 0 && time.Since(sessions[0].Updated) < quietFor
}
