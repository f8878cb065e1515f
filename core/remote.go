package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/permissions"
)

// The inputs here are for a caller at the far end of a network, who may send a thing
// twice, or late. Submit and Reply return only when the input is on disk, or has been refused.

// These are wrapped by the errors of Submit and Reply.
var (
	ErrBusy       = journal.ErrBusy // with a turn, here or in another process
	ErrKeyReused  = errors.New("this key came before with another prompt")
	ErrNoQuestion = errors.New("waits for no answer")
	ErrChanged    = errors.New("the call is no longer what was asked about")
)

// Taken is an input that is on disk.
type Taken struct {
	Seq   int  // of its record
	Again bool // it had come before, and nothing was started now
	Job   *Job // the turn that it belongs to, or nil if that is not running
}

// Submit is Prompt, but refuses to cancel a running turn. A key that is not empty is kept in
// the prompt's own record, so that the same prompt with the same key is taken only once.
func (s *Session) Submit(key string, parts ...Part) (taken Taken, err error) {
	var receipt event.Receipt
	if key != "" {
		whole, _ := json.Marshal(parts) // text, bytes and numbers
		receipt = event.Receipt{Key: event.Hash([]byte(key)), Prompt: event.Hash(whole)}
	}
	err = s.await(func(job *Job) error {
		switch seq, was, latest := s.received(receipt.Key); {
		case seq > 0 && was != receipt:
			return fmt.Errorf("%w, in record %d; give each prompt a key of its own", ErrKeyReused, seq)
		case seq > 0:
			if taken = (Taken{Seq: seq, Again: true}); latest {
				taken.Job = s.turn
			}
			return s.sync() // whoever wrote it may have died before doing so
		case s.turn != nil:
			return fmt.Errorf("session %s is %w with a turn; wait for its end, answer its question, or cancel it", s.ID(), ErrBusy)
		}
		do, err := s.interpret(parts, receipt)
		if err != nil {
			return err
		}
		before := len(s.records)
		if err := s.launch(job, do); err != nil {
			return err
		}
		taken = Taken{Seq: before + 1 + slices.IndexFunc(s.records[before:], isInput), Job: s.turn}
		return nil
	})
	return taken, err
}

func isInput(r event.Record) bool {
	switch r.Body.(type) {
	case event.Prompt, event.Command:
		return true
	}
	return false
}

// received finds the record that holds a key, and says whether no prompt has come since.
func (s *Session) received(key string) (seq int, receipt event.Receipt, latest bool) {
	if key == "" {
		return 0, receipt, false
	}
	latest = true
	for _, r := range slices.Backward(s.records) {
		switch b := r.Body.(type) {
		case event.Command:
			if b.Receipt.Key == key {
				return r.Seq, b.Receipt, latest
			}
		case event.Prompt:
			if b.Receipt.Key == key {
				return r.Seq, b.Receipt, latest
			}
			latest = false
		}
	}
	return 0, receipt, false
}

// launch records an input if the front end has room for it, and syncs it before any work starts.
func (s *Session) launch(job *Job, record func() error) error {
	if admit := s.opts.Admit; admit != nil {
		if err := admit(job); err != nil {
			return err
		}
	}
	job.begin()
	if err := record(); err != nil && !errors.Is(err, context.Canceled) { // a command that was stopped has its record
		return err
	} else if err := s.sync(); err != nil || !s.state.Running {
		return err
	}
	s.turn = job
	s.proceed()
	return nil
}

// Questions finds the Judged records of the questions that wait for an answer, in a turn
// that runs or was interrupted.
func Questions(records []event.Record) (waiting []event.Record) {
	start := len(records)
	for ; start > 0; start-- {
		if _, ok := records[start-1].Body.(event.Prompt); ok {
			break
		}
	}
	drop := func(call int) {
		waiting = slices.DeleteFunc(waiting, func(r event.Record) bool { return r.Body.(event.Judged).Call == call })
	}
	for _, r := range records[start:] {
		switch b := r.Body.(type) {
		case event.Judged:
			if drop(b.Call); b.Decision.Verdict == permissions.Ask {
				waiting = append(waiting, r)
			}
		case event.Answer:
			drop(b.Call)
		case event.Result:
			drop(b.Call)
		case event.Rewound:
			waiting = nil
		case event.End:
			if b.Reason != event.Interrupted {
				waiting = nil
			}
		}
	}
	return waiting
}

// Reply is Answer for a question that may have been interrupted since it was seen. The turn is
// then continued, so the call is judged anew, and the answer holds only if the action is the same.
func (s *Session) Reply(seq int, choice event.Choice, words string) (taken Taken, err error) {
	var seen event.Judged
	err = s.await(func(job *Job) error {
		if seq > 0 && seq <= len(s.records) {
			seen, _ = s.records[seq-1].Body.(event.Judged)
		}
		ofCall := func(r event.Record) bool { return r.Body.(event.Judged).Call == seen.Call }
		if seen.Decision.Verdict != permissions.Ask || !slices.ContainsFunc(Questions(s.records), ofCall) {
			return fmt.Errorf("record %d %w", seq, ErrNoQuestion)
		} else if s.turn == nil {
			if err := s.launch(job, func() error { return s.resume("") }); err != nil {
				return err
			}
		}
		if choice != event.Approve && choice != event.Always && seen.Action.Question == nil { // which no rule would spare
			s.refused.Store(seen.Call, true)
		}
		taken.Job = s.turn
		return nil
	})
	if err != nil {
		return Taken{}, err
	}
	defer s.refused.Delete(seen.Call)
	for {
		known := len(s.Records())
		err = s.await(func(*Job) (err error) {
			taken.Seq, err = s.deliver(taken.Job, seen, choice, words)
			return err
		})
		if err != nil || taken.Seq > 0 {
			return taken, err
		}
		for range taken.Job.Records(known) { // waits for one more, or for the turn's end
			break
		}
	}
}

// deliver gives an answer to its call. It returns no Seq while that still waits for the gate.
func (s *Session) deliver(turn *Job, seen event.Judged, choice event.Choice, words string) (int, error) {
	seq, now := s.judgement(seen.Call)
	approved := choice == event.Approve || choice == event.Always
	was, _ := json.Marshal(seen.Action) // as they are in the journal
	is, _ := json.Marshal(now.Action)
	same := bytes.Equal(was, is)
	switch verdict := now.Decision.Verdict; {
	case seq == 0 && s.turn == turn:
		return 0, nil
	case seq == 0, verdict == permissions.Ask && s.state.Asking(seq) == nil:
		return 0, fmt.Errorf("the call %w now: its turn has stopped, or another answer came first", ErrNoQuestion)
	case verdict == permissions.Ask && same && (choice != event.Always || slices.Equal(seen.Decision.Always, now.Decision.Always)):
		next := len(s.records) + 1
		if err := s.answer(seq, choice, words); err != nil {
			return 0, err
		}
		return next, s.sync()
	case verdict == permissions.Ask:
		return 0, fmt.Errorf("%w, so the answer is not applied; answer question %d instead", ErrChanged, seq)
	case verdict == permissions.Allow && same && approved, verdict == permissions.Deny && !approved:
		return seq, s.sync()
	}
	return 0, fmt.Errorf("%w, so the answer is not applied; record %d has the new judgement, and the turn has gone on", ErrChanged, seq)
}

// judgement is the last that a call has had since its turn was last continued.
func (s *Session) judgement(call int) (int, event.Judged) {
	for _, r := range slices.Backward(s.records) {
		switch b := r.Body.(type) {
		case event.Judged:
			if b.Call == call {
				return r.Seq, b
			}
		case event.Continue, event.Prompt:
			return 0, event.Judged{}
		}
	}
	return 0, event.Judged{}
}

// overrule keeps a call that Reply is rejecting from running because a newer rule would not ask about it.
func (s *Session) overrule(in machine.Input) machine.Input {
	if p, ok := in.(machine.Prepared); ok && p.Action.Question == nil {
		if _, refused := s.refused.Load(p.Call); refused && permissions.Decide(p.Policy, p.Action.Action).Verdict == permissions.Allow {
			p.Veto = "the user rejected it"
			return p
		}
	}
	return in
}

// CatchUp reads what another process has added to the session, and returns once all earlier inputs are taken.
func (s *Session) CatchUp() error { return s.await(func(*Job) error { return nil }) }

func (s *Session) sync() error {
	if !s.journal.Locked() { // a turn has just ended, which syncs
		return nil
	}
	_, err := s.journal.Append(true)
	if err != nil {
		s.abandon(err, nil)
	}
	return err
}
