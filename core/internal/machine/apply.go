package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// ErrNoTurn is Apply's error for a record that belongs in a turn when none runs.
var ErrNoTurn = errors.New("no turn is running")

// Apply folds a record into the state. A record that Decide could not have made
// from this state is an error, and changes nothing.
func Apply(s *State, r event.Record) error {
	_, isHeader := r.Body.(event.Header)
	if isFirst := s.Seq == 0; isHeader != isFirst {
		return errors.New("the header must come first, and once")
	}
	if err := s.apply(r); err != nil {
		return fmt.Errorf("a %s record does not fit here: %w", r.Body.Type(), err)
	}
	if s.Last() != nil && BelongsToTurn(r.Body) {
		s.addToSpans(r.Seq)
	}
	s.Seq = r.Seq
	s.Spent = s.Spent.Plus(event.UsageOf(r.Body))
	return nil
}

func (s *State) apply(r event.Record) error {
	switch b := r.Body.(type) { // every type of record
	case event.Header:
		s.Header = b
		s.Seen = map[string]string{}
	case event.Settings:
		s.Settings = b
		if b.Mode != permissions.ModePlan {
			s.LastNonPlanMode = b.Mode
		}
	case event.Title:
		s.Title = b.Text
	case event.Spent: // Apply adds up the usage of every record
	case event.Background:
		s.applyBackground(b)
	case event.Notice:
		s.rewinding = false
	case event.Command:
		if b.Name != "" { // one without a name has no end record, so it never counts as running
			s.Command = &b
		}
	case event.CommandEnd:
		if s.Command == nil {
			return errors.New("no command is running")
		}
		s.Command = nil
	case event.Prompt:
		reads := &Step{Closed: true, Calls: s.addCalls(b.Reads)}
		for _, c := range reads.Calls {
			c.Typed = b.Shell && b.Queued == 0 // a queue may have come with an import
		}
		s.addTurn(&Turn{
			Seq: r.Seq, Model: s.Settings.Model, Queued: b.Queued,
			Parts: b.Parts, Steps: []*Step{reads}, Shell: b.Shell, Schema: b.Schema,
		})
		s.run(b.Steps)
		s.leaveQueue(b)
	case event.Queued:
		s.Queue = append(s.Queue, QueuedPrompt{r.Seq, b})
	case event.Unqueued:
		s.Queue = nil
	case event.Continue:
		if s.Last() == nil {
			return errors.New("there is no turn")
		}
		s.run(b.Steps)
	case event.Hooking:
		if s.Running || s.Last() == nil {
			return errors.New("no turn has ended")
		}
		s.Hooking = true
	case event.Hooked:
		if !s.Hooking {
			return s.applyInTurn(r)
		}
		s.Hooking = false
	case event.Compacted:
		return s.compact(b)
	case event.Checkpoint:
		return s.applyCheckpoint(b)
	case event.Observed:
		return s.applyObserved(b)
	case event.Rewind:
		return s.beginRewind(b)
	case event.Rewound:
		if err := s.finishRewind(); err != nil {
			return err
		}
		s.forgetFrom(0) // a redo may have brought a compaction back
	case event.Result: // a stop can leave a call open, so its turn may have ended
		return s.setResult(b)
	case event.Text, event.Reply, event.Steer, event.Retry, event.Context, event.Nudge, event.Sub, event.End,
		event.Judged, event.Answer, event.Start, event.Request, event.Output:
		return s.applyInTurn(r)
	default:
		return event.ErrUnknownType
	}
	return nil
}

// addTurn also forgets what the turn before it has kept only for being the last.
func (s *State) addTurn(t *Turn) {
	before := s.Last()
	s.Turns = append(s.Turns, t)
	if before != nil { // only a compaction of its own can have reached it
		s.forget(len(s.Turns)-2, *cmp.Or(before.Compaction, &event.Compacted{}))
	}
}

func (s *State) compact(c event.Compacted) error {
	if s.Last() == nil {
		return errors.New("there is no turn")
	}
	if min(c.Clip, c.From.Turn, c.From.Step, c.At.Turn, c.At.Step) < 0 {
		return errors.New("it has a negative size or position")
	}
	firstKept := s.Compaction().From.Turn
	s.Last().Compaction = &c
	s.Last().Usage = event.Usage{} // it counted what is now gone
	if s.ParentCall == 0 {         // a sub-agent is forgotten whole, once it has reported
		s.forgetFrom(firstKept)
	}
	return nil
}

// run sets the last turn running, with a fresh step limit. The turns that were undone no longer follow it.
func (s *State) run(steps int) {
	t := s.Last()
	t.FirstStep = len(t.Steps)
	t.StepsLeft = steps
	t.Misfits = 0
	t.End = event.End{}

	s.Running = true
	s.Hooking = false
	for i := range s.Undone {
		s.Undone[i].Stranded = true
	}
	s.Rewind = nil
	s.rewinding = false
}

// setResult gives a call its result, in the conversation that made the call.
func (s *State) setResult(r event.Result) error {
	c := s.openCall(r.Call)
	if c == nil {
		return errors.New("its call is not open")
	}
	caller := s
	if c.ParentCall != 0 {
		caller = s.openCall(c.ParentCall).Agent
	}
	c.Result = &r
	c.Asked = 0
	maps.Copy(caller.Seen, r.Files)
	s.Last().Footprint.addCall(c)
	s.Last().noteEntropy(c)
	if r.Status != event.OK || c.Action == nil {
		return nil
	}
	t := caller.Last()
	t.Stages = slices.Concat(c.Action.Stages, t.Stages)
	if c.Action.Todos != nil {
		t.Todos = c.Action.Todos
	}
	return nil
}

// applyInTurn applies the records that only a running turn has.
func (s *State) applyInTurn(r event.Record) error {
	if !s.Running {
		return ErrNoTurn
	}
	t := s.Last()
	switch b := r.Body.(type) {
	case event.Text:
		t.addText(b)
	case event.Reply:
		t.closeStep(b, s.addCalls(b.Calls))
	case event.Steer:
		t.PendingSteers = append(t.PendingSteers, b)
		t.RefusedHosts = nil
		if len(s.Open()) > 0 {
			t.flushSteers()
		}
		// A sub-agent that may change files hears it too, since it would go on changing them until it reports.
		if writer := s.Writer(); writer != s {
			return writer.apply(r)
		}
	case event.Retry:
		t.dropAttempt()
	case event.Context:
		t.LastStep().Context = append(t.LastStep().Context, b)
	case event.Judged:
		c := s.openCall(b.Call)
		if c == nil || c.Action != nil {
			return errors.New("its call is not waiting for the gate")
		}
		s.Warned = s.Warned || partlyConfined(b)
		c.Action = &b.Action
		c.Decision = b.Decision
		c.Entropy = b.Entropy
		if b.Decision.Verdict == permissions.Ask {
			c.Asked = r.Seq
		}
	case event.Request:
		return s.applyRequest(r.Seq, b)
	case event.Answer:
		if b.Request {
			return s.applyRequestAnswer(b)
		}
		c := s.openCall(b.Call)
		if c == nil || c.Asked == 0 {
			return errors.New("its question is not open")
		}
		c.Asked = 0
		c.Answer = &b
	case event.Start:
		return s.start(b)
	case event.Output:
		if s.openCall(b.Call) == nil {
			return errors.New("its call is not open")
		}
	case event.Nudge:
		t.addNudge(b)
	case event.Hooked:
		t.Hooked = &b
	case event.Sub:
		return s.applySub(r, b)
	case event.End:
		s.end(b)
	default:
		return event.ErrUnknownType
	}
	return nil
}

func (s *State) start(b event.Start) error {
	c := s.openCall(b.Call)
	if c == nil || c.Action == nil || c.Asked != 0 || c.Started {
		return errors.New("its call is not ready to start")
	}
	startsAgent := c.Action.Agent != nil
	if startsAgent && c.ParentCall != 0 {
		return errors.New("a sub-agent cannot start another")
	}
	c.Started = true
	if startsAgent {
		s.spawn(c)
	}
	return nil
}

// end stops the turn. The world may change before it goes on, so neither an
// action nor an approval outlives the stop. A sub-agent's conversation does.
func (s *State) end(b event.End) {
	for _, c := range s.Open() {
		*c = Call{Call: c.Call, Entropy: c.Entropy, ParentCall: c.ParentCall, Agent: c.Agent}
		if c.Agent != nil {
			c.Agent.end(b)
		}
	}
	t := s.Last()
	if b.Reason == event.Failed {
		t.dropAttempt()
	}
	t.flushSteers()
	t.stopRequests(b.Reason)
	t.LastStep().Closed = true
	t.End = b
	s.Running = false
}

func (t *Turn) addText(b event.Text) {
	step := t.openStep()
	if b.Thought {
		step.Thought = append(step.Thought, b.Text)
	} else {
		step.Text = append(step.Text, b.Text)
	}
}

// closeStep ends the step that the model is writing.
func (t *Turn) closeStep(b event.Reply, calls []*Call) {
	step := t.openStep()
	step.Closed = true
	step.Model = b.Model
	step.Calls = calls
	step.ProviderState = b.ProviderState
	step.Tokens = b.Usage.Input + b.Usage.Output

	t.StepsLeft--
	t.flushSteers()
	if b.Usage != (event.Usage{}) {
		t.Usage = b.Usage
	}
}

func (t *Turn) addNudge(b event.Nudge) {
	step := t.LastStep()
	step.Nudge = b.Text
	switch {
	case b.Misfit:
		t.Misfits++
	case b.Stage:
		t.Stages = t.Stages[min(1, len(t.Stages)):]
	case len(step.Calls) == 0: // after a step with calls, it is the loop guard's warning
		t.Reminders++
	}
}

// flushSteers puts what the user said after the last step. No request is under way then,
// so the history shows it at the point where the model first saw it.
func (t *Turn) flushSteers() {
	step := t.LastStep()
	step.Steers = append(step.Steers, t.PendingSteers...)
	t.PendingSteers = nil
}

// dropAttempt forgets a reply that the provider broke off, since the next attempt starts it over.
func (t *Turn) dropAttempt() {
	if !t.LastStep().Closed {
		t.Steps = t.Steps[:len(t.Steps)-1]
	}
}

// openStep returns the step that the model is writing, and adds one if the last is closed.
func (t *Turn) openStep() *Step {
	if t.LastStep().Closed {
		t.Steps = append(t.Steps, &Step{})
	}
	return t.LastStep()
}

func (s *State) addCalls(calls []event.Call) []*Call {
	added := make([]*Call, len(calls))
	for i, c := range calls {
		added[i] = &Call{Call: c, ParentCall: s.ParentCall}
		s.LastCall = max(s.LastCall, c.ID)
	}
	return added
}
