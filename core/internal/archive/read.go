package archive

import (
	"errors"
	"iter"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/redact"
)

// Stored is a session as its journal has it.
type Stored struct {
	machine.Status
	// State is "running", "empty" with no turn, or else the event.Reason why its last turn stopped.
	State   string
	Waiting bool // it is running, and has a question open
	Seq     int  // of its last record

	// These read the journal again as they yield. Secrets are masked, in what the model wrote too.
	Records iter.Seq[event.Record]
	Recent  iter.Seq[event.Record] // from the last prompt, or from the first that waits in the queue if that is earlier

	journal *journal.Journal // that has read them
	survey  *redact.Survey
}

const (
	stateRunning = "running"
	stateEmpty   = "empty"
)

// Read reads a session without opening it. It changes nothing, and works while the
// session is running anywhere. With an error it returns all that came before the fault.
func (a *Archive) Read(id string) (Stored, error) {
	j, err := a.store.Open(id)
	if err != nil {
		none := slices.Values([]event.Record(nil))
		return Stored{Records: none, Recent: none}, err
	}
	for {
		var state machine.State
		var survey redact.Survey
		recent := 0 // the Seq of the first of those
		size := j.Size()
		read, err := j.Peek(func(r event.Record) error {
			if err := machine.Apply(&state, r); err != nil {
				return err
			}
			survey.Add(r)
			if _, ok := r.Body.(event.Prompt); ok {
				recent = r.Seq
			}
			return nil
		})
		if len(state.Queue) > 0 {
			recent = min(recent, state.Queue[0].Seq)
		}
		stored := Stored{
			Status: state.Status(), State: stateEmpty, Seq: state.Seq, journal: read, survey: &survey,
			Records: survey.Masked(a.cfg.Secrets, read.Shown(0, state.Seq)),
			Recent:  survey.Masked(a.cfg.Secrets, read.Shown(recent-1, state.Seq)),
		}
		stored.Title = a.cfg.Secrets.Mask(stored.Title)
		switch {
		case state.Running && j.Busy():
			stored.State = stateRunning
			stored.Waiting = state.Waiting()
		case state.Running && j.Size() != size:
			continue // the turn ended as it was read
		case state.Running:
			stored.State = string(event.Interrupted)
			stored.CanContinue = true
		case state.Last() != nil:
			stored.State = string(state.Last().End.Reason)
		}
		return stored, err
	}
}

// Blob returns an image or a file's snapshot of a session, by the name that a record gives it.
// It gives no snapshot of a secret file.
func (a *Archive) Blob(id, name string) ([]byte, error) {
	j, err := a.store.Open(id)
	if err != nil {
		return nil, err
	}
	stored, err := a.Read(id) // of a damaged journal, all before the fault
	if stored.Seq == 0 {
		return nil, err
	}
	if stored.survey.IsSecret(name) {
		return nil, errors.New("it is a snapshot of a file that may hold secrets")
	}
	return j.Get(name)
}
