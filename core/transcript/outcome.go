package transcript

import (
	"iter"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// Outcome is what came of an input.
type Outcome struct {
	// End is that of its turn or its command. It is Interrupted for as long as no record says otherwise.
	event.End
	Command   bool   // it was a slash command, and started no turn
	Queued    bool   // it is a prompt that is still in the queue
	Text      string // the model's last words, or the command's answer
	Usage     event.Usage
	Changed   []string // files
	Questions []*Call  // that wait for an answer
	Denied    bool     // the gate denied a call or a request
	Unsure    bool     // the entropy gate had a question
}

// OutcomeOf reads what followed from the input in the record seq. The records must reach back to the prompt before
// it, and may be ranged over several times. It reads no further than the end of the input's turn, so it finds the
// same however long ago the input came.
func OutcomeOf(records iter.Seq[event.Record], seq int) Outcome {
	t, input := readThrough(records, seq)
	switch input := input.(type) {
	case event.Steer:
		if turn := t.Last(); turn != nil {
			return OutcomeOf(records, turn.Seq)
		}
	case event.Queued:
		return outcomeOfQueued(records, seq)
	case event.Command:
		if started := dequeuedBy(after(records, seq)); started != 0 && input.Name == "continue" {
			return OutcomeOf(records, started)
		}
	}
	return readOutcome(t, input, after(records, seq))
}

// readThrough is LastTurn as of the record seq, and that record's body.
func readThrough(records iter.Seq[event.Record], seq int) (*Transcript, event.Body) {
	t := &Transcript{}
	for r := range records {
		t.addToLastTurn(r)
		if r.Seq >= seq {
			return t, r.Body
		}
	}
	return t, nil
}

func after(records iter.Seq[event.Record], seq int) iter.Seq[event.Record] {
	return func(yield func(event.Record) bool) {
		for r := range records {
			if r.Seq > seq && !yield(r) {
				return
			}
		}
	}
}

// outcomeOfQueued is that of the prompt's turn, once it has one.
func outcomeOfQueued(records iter.Seq[event.Record], seq int) Outcome {
	for r := range after(records, seq) {
		switch b := r.Body.(type) {
		case event.Prompt:
			if b.Queued == seq {
				return OutcomeOf(records, r.Seq)
			}
		case event.Unqueued:
			const dropped = "it was dropped from the queue, and never started"
			return Outcome{End: event.End{Reason: event.Cancelled, Error: dropped}}
		}
	}
	return Outcome{End: event.End{Reason: event.Interrupted}, Queued: true, Questions: LastTurn(records).Questions()}
}

// dequeuedBy is given the records after a /continue, and returns the Seq of the queued prompt that it started, or 0.
func dequeuedBy(later iter.Seq[event.Record]) int {
	for r := range later {
		switch b := r.Body.(type) {
		case event.Prompt:
			if b.Queued != 0 {
				return r.Seq
			}
			return 0
		case event.Command, event.Continue, event.Notice:
			return 0
		}
	}
	return 0
}

// readOutcome goes on with a transcript whose last record is the input.
func readOutcome(t *Transcript, body event.Body, later iter.Seq[event.Record]) Outcome {
	input, _ := body.(event.Command)
	o := &outcomeReader{}
	o.Reason = event.Interrupted
	o.Command = input.Text != ""
	var unfinished bool
	for r := range later {
		if o.endsBefore(r.Body) {
			break
		}
		o.Usage = o.Usage.Plus(event.UsageOf(r.Body))
		t.Add(r, o)
		notice, _ := r.Body.(event.Notice)
		unfinished = notice.Unfinished
	}
	// A command with no name has no end record, and its last word says whether it got through.
	if o.Command && input.Name == "" && !unfinished && o.answered {
		o.Reason = event.Done
	}
	if !o.Command {
		o.Questions = t.Questions()
		o.Outcome.Changed = t.Changed()
	}
	o.Outcome.Text = o.text.String()
	return o.Outcome
}

type outcomeReader struct {
	Ignore
	Outcome
	text     strings.Builder
	answered bool // the command has said or done something
	ended    bool // the input has its end record
}

// endsBefore reports whether a record belongs to a later input.
func (o *outcomeReader) endsBefore(next event.Body) bool {
	switch next.(type) {
	case event.Prompt:
		return true
	case event.Command:
		return o.Command
	case event.Continue: // which comes with the end of "/continue"
		return false
	}
	return o.Command && o.ended
}

func (o *outcomeReader) Text(piece event.Text) {
	if !piece.Thought && !o.Command { // a command may run beside a turn
		o.text.WriteString(piece.Text)
	}
}

// Replied drops what the model said on its way to more work.
func (o *outcomeReader) Replied(reply Reply) {
	if reply.Calls > 0 && !o.Command {
		o.text.Reset()
	}
}

func (o *outcomeReader) Note(n Note) {
	switch {
	case !o.Command && (n.Kind == Retry || n.Kind == Nudge):
		o.text.Reset()
	case n.Kind == Answer && o.Command:
		o.text.WriteString(n.Text)
	}
	o.answered = o.answered || n.ForUser()
}

func (o *outcomeReader) Judged(c *Call) {
	o.Unsure = o.Unsure || c.Judged.Entropy != nil && c.Judged.Entropy.Asks()
}

func (o *outcomeReader) Requested(c *Call) {
	o.Denied = o.Denied || c.Judged.Decision.Verdict == permissions.Deny
}

func (o *outcomeReader) Settled(c *Call) {
	o.Denied = o.Denied || c.Result.Status == event.Denied
	if c.Result.Status == event.DryRun { // a dry run reports the question and does not ask it
		o.Unsure = false
	}
}

func (o *outcomeReader) Ended(end End) {
	if end.Command == o.Command {
		o.End = end.End
		o.ended = true
	}
}

func (o *outcomeReader) Changed(what Aspect) {
	if what == Resumed {
		o.Command = false
		o.End = event.End{Reason: event.Interrupted}
	}
}
