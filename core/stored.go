package core

import (
	"errors"
	"slices"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/redact"
)

// Stored is a session as its journal has it.
type Stored struct {
	Status
	// State is "running", "empty" with no turn, or else the event.Reason why its last turn stopped.
	State   string
	Records []event.Record // with secrets masked, in what the model wrote too
}

const stateRunning, stateEmpty = "running", "empty"

// Read reads a session without opening it. It changes nothing, and works while the
// session is running anywhere. With an error it returns all that came before the fault.
func (h *Host) Read(id string) (Stored, error) {
	stored, err := h.peek(id, nil)
	redact.Records(h.cfg.Secrets, stored.Records)
	return stored, err
}

// ReadCalls is Read without the streamed pieces and the contexts, which are most of a journal's lines.
func (h *Host) ReadCalls(id string) ([]event.Record, error) {
	stored, err := h.peek(id, []string{"text", "context", "output"})
	redact.Records(h.cfg.Secrets, stored.Records)
	return stored.Records, err
}

// Skim is Read without the records and the Todos, and much faster.
func (h *Host) Skim(id string) (Stored, error) {
	stored, err := h.peek(id, []string{"text", "context", "judged", "answer", "start", "output", "result"})
	stored.Records = nil
	return stored, err
}

func (h *Host) peek(id string, skip []string) (Stored, error) {
	j, err := h.store.Open(id)
	if err != nil {
		return Stored{}, err
	}
	for {
		var s Session
		size := j.Size()
		err := j.Peek(skip, func(r event.Record) error {
			if sub, ok := r.Body.(event.Sub); ok && slices.Contains(skip, "start") { // then its sub-agent never starts
				r.Body = event.Spent{Usage: event.Took(sub)}
			}
			return s.adopt(r)
		})
		stored := Stored{s.Status(), stateEmpty, s.records}
		stored.Title = h.cfg.Secrets.Mask(stored.Title)
		switch {
		case s.state.Running && j.Busy():
			stored.State = stateRunning
		case s.state.Running && j.Size() != size:
			continue // the turn ended as it was read
		case s.state.Running:
			stored.State, stored.CanContinue = string(event.Interrupted), true
		case s.state.Last() != nil:
			stored.State = string(s.state.Last().End.Reason)
		}
		return stored, err
	}
}

// Blob returns an image or a file's snapshot of a session, by the name that a record gives it.
func (h *Host) Blob(id, name string) ([]byte, error) {
	j, err := h.store.Open(id)
	if err != nil {
		return nil, err
	}
	return j.Get(name)
}

// Prune deletes the sessions last used before a time, and those that never had
// a prompt and are a day old, and returns them. It passes over any that is running.
func (h *Host) Prune(before time.Time, dryRun bool) (pruned []Summary, err error) {
	all, err := h.store.List()
	for _, s := range all {
		if !s.Updated.Before(before) && !h.abandoned(s) {
			continue
		}
		if gone, problem := h.prune(s, dryRun); problem != nil {
			err = errors.Join(err, problem)
		} else if gone {
			pruned = append(pruned, Summary(s))
		}
	}
	return pruned, err
}

// abandoned waits a day, since an editor may have the session open for a prompt still to come.
func (h *Host) abandoned(s journal.Summary) bool {
	if s.Title != "" || time.Since(s.Updated) < 24*time.Hour {
		return false
	}
	_, err := h.Skim(s.ID) // damage can hide a prompt
	return err == nil || s.Size == 0
}

func (h *Host) prune(s journal.Summary, dryRun bool) (gone bool, err error) {
	j, err := h.store.Open(s.ID)
	if err != nil || j.Busy() {
		return false, nil //nolint:nilerr // it is gone already, or is no session
	} else if dryRun {
		return true, nil
	}
	if err := j.Lock(); err != nil {
		return false, err
	}
	defer j.Unlock()
	if j.Size() != s.Size { // it was used since it was listed
		return false, nil
	}
	return true, j.Delete()
}
