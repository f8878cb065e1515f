package driver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/permissions"
)

// maxAnswer is how many bytes of an answer's text are kept.
const maxAnswer = 2 << 20

// Answer replies to a question. The first answer counts. Its job is done when the turn has ended.
type Answer struct {
	Question int // the Seq of its Judged or Request record
	Choice   event.Choice
	Text     string // why not, or the reply to the model's question
	// Resume is for a caller who may answer late, even after a restart. If the turn was interrupted, it is continued,
	// the call is judged anew, and the answer holds only if the action is the same. The answer is synced.
	Resume bool
}

// heldAnswer waits for its call to come to the gate again.
type heldAnswer struct {
	Answer
	job     *Job
	seen    event.Judged // what the user answered
	request bool         // that was a request of the call, and not the call itself
}

func (a Answer) take(d *Driver, job *Job) error {
	noQuestion := fmt.Errorf("record %d %w", a.Question, ErrNoQuestion)
	if !a.Resume {
		if !d.journal.Locked() || !d.state.Waits(a.Question) {
			return noQuestion
		}
		return d.answer(job, a)
	}

	if err := d.acquire(); err != nil {
		return err
	}
	seen, call := transcript.Question(d.FromTurnOf(d.state.Seq), a.Question)
	if call == nil {
		return noQuestion
	}
	held := heldAnswer{a, job, seen, call.During != nil}
	switch {
	case d.state.Running:
		d.held = append(d.held, held)
	case d.state.Busy():
		d.deferred = append(d.deferred, request{a, job})
	default:
		var steps int
		findLimit := func() (err error) {
			steps, err = d.effects.StepLimit()
			return err
		}
		d.aside(job, findLimit, func() error { return d.resume(held, steps) })
	}
	return nil
}

// resume continues an interrupted turn for the sake of an answer.
func (d *Driver) resume(held heldAnswer, steps int) error {
	if err := d.admitted(held.job); err != nil {
		return err
	}
	held.job.begin()
	if err := d.commit(event.Continue{Steps: steps}); err != nil {
		return err
	}
	d.held = append(d.held, held)
	return d.sync()
}

// answer commits an answer to a question that is open.
func (d *Driver) answer(job *Job, a Answer) error {
	seq := d.state.Seq + 1
	d.jobs = append(d.jobs, job) // first, since the answer may end the turn
	words := d.effects.Clean(text.Head(a.Text, maxAnswer))
	err := d.commit(machine.Answered{Question: a.Question, Choice: a.Choice, Text: words})
	if err == nil && a.Resume {
		err = d.sync()
	}
	if err == nil {
		job.accept(Receipt{Seq: seq})
	}
	return err
}

// holdsRejection reports whether the user has already rejected a call that has yet to be judged again.
func (d *Driver) holdsRejection(call int) bool {
	return slices.ContainsFunc(d.held, func(h heldAnswer) bool {
		return h.seen.Call == call && !h.request && h.seen.Action.Question == nil && !h.Choice.Approves()
	})
}

// deliverHeldAnswers gives each held answer to its call, once that has been judged or its turn has stopped.
func (d *Driver) deliverHeldAnswers() {
	for i := 0; i < len(d.held); {
		h := d.held[i]
		seq, now := d.latestJudgement(h)
		if seq == 0 && d.state.Running {
			i++
			continue
		}
		d.held = slices.Delete(d.held, i, i+1)
		if err := d.deliver(h, seq, now); err != nil {
			h.job.refuse(err)
			d.jobs = append(d.jobs, h.job) // a turn that it has continued goes on
		}
	}
}

// deliver applies an answer if the judgement in record seq is of the action that the user saw.
func (d *Driver) deliver(h heldAnswer, seq int, now event.Judged) error {
	verdict, same := now.Decision.Verdict, sameAction(h.seen.Action, now.Action)
	sameRules := h.Choice != event.Always || slices.Equal(h.seen.Decision.Always, now.Decision.Always)
	switch {
	case seq == 0, verdict == permissions.Ask && !d.state.Waits(seq):
		return fmt.Errorf("the call %w now: its turn has stopped, or another answer came first", ErrNoQuestion)
	case verdict == permissions.Ask && same && sameRules:
		h.Question = seq
		return d.answer(h.job, h.Answer)
	case verdict == permissions.Ask:
		return fmt.Errorf("%w, so the answer is not applied; answer question %d instead", ErrChanged, seq)
	case verdict == permissions.Allow && same && h.Choice.Approves(), verdict == permissions.Deny && !h.Choice.Approves():
		// A newer rule has decided as the user did.
		if err := d.sync(); err != nil {
			return err
		}
		d.jobs = append(d.jobs, h.job)
		h.job.accept(Receipt{Seq: seq})
		return nil
	}
	return fmt.Errorf("%w, so the answer is not applied; record %d has the new judgement, and the turn has gone on",
		ErrChanged, seq)
}

// sameAction compares two as the journal has them, since one may have been read from there.
func sameAction(a, b event.Action) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// latestJudgement is the last that an answer's call or request has had since its turn was last continued,
// or has the Seq 0.
func (d *Driver) latestJudgement(h heldAnswer) (seq int, judged event.Judged) {
	for r := range d.Between(d.landmarks.resumed, d.state.Seq) {
		switch b := r.Body.(type) {
		case event.Judged:
			if b.Call == h.seen.Call && !h.request {
				seq, judged = r.Seq, b
			}
		case event.Request:
			if b.Call == h.seen.Call && h.request {
				seq, judged = r.Seq, event.Judged(b)
			}
		}
	}
	return seq, judged
}
