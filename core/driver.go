package core

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
)

// driver is what a session holds besides its state. None of it outlives a turn,
// apart from unsaved and the cached workspace, so a crash loses nothing with it.
type driver struct {
	turn *Job // of the running turn

	ctx     context.Context // of the running effects
	cancel  context.CancelFunc
	effects sync.WaitGroup
	started map[effectKey]bool
	plans   map[int]tool.Plan     // by call: what was judged, and so what will run
	tokens  map[int][]model.Token // by agent: those of its last reply

	unsaved []machine.Input // results that a failed write kept out of the journal

	grounds ground   // as last worked out
	told    []string // the project's notices that have been given
}

type effectKey struct {
	work machine.Work
	call int
}

// report is an input from an effect. The last from each names the effect.
type report struct {
	in     machine.Input
	from   effectKey
	plan   tool.Plan
	tokens []model.Token
}

func (s *Session) post(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports = append(s.reports, r)
	s.nudge()
}

// drive is the session's one goroutine.
func (s *Session) drive() {
	defer close(s.exited)
	for closed := false; !closed; {
		select {
		case <-s.wake:
		case <-s.life.Done():
		}
		s.mu.Lock()
		requests := s.requests
		s.requests, closed = nil, s.closed
		s.mu.Unlock()
		for _, f := range requests {
			f()
		}
		for r, ok := s.nextReport(); ok; r, ok = s.nextReport() {
			if delete(s.started, r.from); r.from.work == machine.Prepare {
				s.plans[r.from.call] = r.plan
			} else if r.from.work == machine.CallModel {
				s.tokens[r.from.call] = r.tokens
			}
			s.step(s.overrule(r.in))
		}
	}
	s.halt(event.End{Reason: event.Interrupted})
	if s.kept.Close(); s.opts.Tools != nil {
		s.opts.Tools.Close()
	}
}

// nextReport takes the oldest report, joined with the deltas that wait behind
// it. It gives way to a request, so that no flood of output delays a cancel.
func (s *Session) nextReport() (first report, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.reports) == 0 || len(s.requests) > 0 || s.closed {
		return report{}, false
	}
	first, s.reports = joinDeltas(s.reports)
	return first, true
}

func joinDeltas(reports []report) (first report, rest []report) {
	// split parts a delta into its text and what must match for two to be joined.
	split := func(in machine.Input) (kind machine.Input, text string) {
		switch in := in.(type) {
		case event.Text:
			return event.Text{Thought: in.Thought}, in.Text
		case event.Output:
			return event.Output{Call: in.Call}, in.Text
		}
		return nil, ""
	}
	want, _ := split(reports[0].in)
	if want == nil {
		return reports[0], reports[1:]
	}
	var joined strings.Builder
	for ; len(reports) > 0; reports = reports[1:] {
		kind, text := split(reports[0].in)
		if kind != want {
			break
		}
		joined.WriteString(text)
	}
	if output, ok := want.(event.Output); ok {
		return report{in: event.Output{Call: output.Call, Text: joined.String()}}, reports
	}
	return report{in: event.Text{Thought: want.(event.Text).Thought, Text: joined.String()}}, reports
}

// step takes one input of a running turn, and starts what is then owed.
func (s *Session) step(in machine.Input) {
	if s.turn == nil {
		return
	}
	if failure, ok := in.(event.End); ok {
		s.halt(failure)
	} else if s.feed(in) == nil {
		s.proceed()
	}
}

// feed is the only writer: decide, append, sync if need be, apply, publish.
func (s *Session) feed(in machine.Input) error {
	bodies := machine.Decide(&s.state, in)
	if len(bodies) == 0 {
		return nil
	}
	lesson, doubt := machine.Lesson(&s.state, bodies)
	records, err := s.journal.Append(machine.MustSync(&s.state, bodies), bodies...)
	if err == nil {
		err = s.publish(records...)
	}
	if err != nil {
		s.abandon(err, in)
		return fmt.Errorf("%w, then send this again", err)
	}
	if cfg := &s.host.cfg; doubt != nil && cfg.Learn != nil && !cfg.DryRun {
		cfg.Learn(lesson, *doubt)
	}
	for _, body := range bodies {
		switch b := body.(type) {
		case event.Judged:
			s.host.cfg.Log.Info("call", "session", s.ID(), "tool", b.Action.Tool, "verdict", b.Decision.Verdict, "reason", b.Decision.Reason)
		case event.Compacted:
			s.host.cfg.Compacted(s.ID())
		case event.End:
			s.host.cfg.Log.Info("turn ended", "session", s.ID(), "reason", b.Reason, "error", b.Error)
		}
	}
	return nil
}

// proceed starts the effects that are owed, or finishes the turn's job.
func (s *Session) proceed() {
	if !s.state.Running {
		s.quiesce()
		if s.turnEnd(s.state.Last()); s.turn != nil {
			s.rest()
			s.turn.finish(s.state.Last().End, nil)
			s.turn = nil
		}
		return
	}
	if s.cancel == nil {
		s.ctx, s.cancel = context.WithCancel(context.Background())
		s.started, s.plans, s.tokens = map[effectKey]bool{}, map[int]tool.Plan{}, map[int][]model.Token{}
	}
	for _, effect := range machine.Next(&s.state) {
		key := effectKey{effect.Work, effect.Agent}
		if effect.Call != nil {
			key.call = effect.Call.ID
		}
		if !s.started[key] {
			run, err := s.effect(effect)
			if err != nil {
				return
			}
			ctx := s.ctx
			s.started[key] = true
			s.effects.Go(func() {
				r := run(ctx)
				r.from = key
				s.post(r)
			})
		}
	}
}

// quiesce stops all effects. Of what they reported last it returns what really
// happened, and drops what would only start more.
func (s *Session) quiesce() (happened []machine.Input) {
	if s.cancel == nil {
		return nil
	}
	s.cancel()
	s.effects.Wait()
	s.cancel, s.started, s.plans, s.tokens = nil, nil, nil, nil
	s.mu.Lock()
	reports := s.reports
	s.reports = nil
	s.mu.Unlock()
	for len(reports) > 0 {
		var r report
		switch r, reports = joinDeltas(reports); r.in.(type) {
		case event.Text, event.Retry, event.Output, event.Result, event.Notice, event.Spent:
			happened = append(happened, r.in)
		}
	}
	return happened
}

// halt ends the running turn from outside.
func (s *Session) halt(end event.End) {
	if s.turn == nil {
		return
	}
	s.unsaved = s.quiesce()
	if s.stop(end) == nil {
		s.proceed()
	}
}

// stop records what is still unsaved, settles the open calls and ends the turn.
func (s *Session) stop(end event.End) error {
	for len(s.unsaved) > 0 {
		in := s.unsaved[0]
		s.unsaved = s.unsaved[1:]
		if err := s.feed(in); err != nil {
			return err
		}
	}
	if !s.state.Running {
		return nil
	}
	end.Error = s.host.clean(end.Error)
	return s.feed(machine.Stop{End: end, Found: s.inspect()})
}

// abandon treats a failed write as a crash that the process lives through: all
// work stops, and the next input finds out from the file how far it got.
func (s *Session) abandon(err error, in machine.Input) {
	s.host.cfg.Log.Error("the journal failed", "session", s.ID(), "error", err)
	pending := append(append([]machine.Input{in}, s.unsaved...), s.quiesce()...)
	s.unsaved = nil
	for _, in := range pending {
		if _, ok := in.(event.Result); ok {
			s.unsaved = append(s.unsaved, in)
		}
	}
	s.journal.Unlock()
	if s.turn != nil {
		s.turn.finish(event.End{}, fmt.Errorf("%w, then send /continue", err))
		s.turn = nil
	}
}

// acquire makes this process the session's one writer.
func (s *Session) acquire() error {
	if s.journal.Locked() {
		return nil
	}
	mode := s.state.Settings.Mode
	if err := s.catchUp(); err != nil {
		return err
	}
	// The user acts on the mode that they see here, so a looser one from elsewhere does not carry over.
	if settings := s.state.Settings; mode.Stricter(settings.Mode) {
		settings.Mode = mode
		if err := s.feed(settings); err != nil {
			return err
		}
	}
	return s.recover()
}

// catchUp locks the journal and reads what was added to it elsewhere.
func (s *Session) catchUp() error {
	if err := s.journal.Lock(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.broadcast()
	err := s.journal.Read(s.adopt)
	if err != nil {
		s.journal.Unlock()
	}
	return err
}

// recover ends what a dead writer left open. The lock was free, so it is dead.
func (s *Session) recover() error {
	if err := s.stop(event.End{Reason: event.Interrupted}); err != nil {
		return err
	}
	if last := s.records[len(s.records)-1].Body; s.state.Rewind != nil && last.Type() == (event.Rewind{}).Type() {
		return s.feed(cutRewind(*s.state.Rewind))
	}
	return nil
}

// rest frees the session for other processes if no turn is running.
func (s *Session) rest() {
	if !s.state.Running {
		s.journal.Unlock()
	}
}
