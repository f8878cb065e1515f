package machine

import (
	"errors"
	"iter"
	"slices"

	"github.com/tenon/tenon/core/event"
)

// The state forgets the text that the model is no longer sent, so that its size follows the context and not the
// journal. Every turn, step and call keeps its place. An undo can take back the compaction that left something out:
// Lacking then names the turns that the driver must read again.

// SkillTool is the tool whose results are instructions, which must outlast a compaction.
const SkillTool = "skill"

const (
	// recentSteps of the last turn stay whole for the loop guard, with one more for a reply that may yet be dropped.
	recentSteps = lookBack + stopAfter + 1
	// shortResult is in bytes. Package prompt clears every result that is longer, and may send one that is not.
	shortResult = 512
)

// Span is the records after one Seq, up to and including another.
type Span struct{ After, Through int }

// BelongsToTurn reports whether a record is of the turn that is last once it has been applied.
// A turn's records make that turn again without any others.
func BelongsToTurn(body event.Body) bool {
	switch body.(type) {
	case event.Header, event.Settings, event.Title, event.Command, event.CommandEnd, event.Notice, event.Rewind,
		event.Rewound, event.Queued, event.Unqueued:
		return false
	}
	return true
}

// addToSpans notes a record of the last turn. A turn gets a further span if it goes on after a later one is undone.
func (s *State) addToSpans(seq int) {
	t := s.Last()
	if n := len(t.spans); n > 0 && t.spans[n-1].Through == s.lastTurnRecord {
		t.spans[n-1].Through = seq
	} else {
		t.spans = append(t.spans, Span{seq - 1, seq})
	}
	s.lastTurnRecord = seq
}

// LoadsSkill reports whether the call's result is a skill's instructions.
func (c *Call) LoadsSkill() bool {
	return c.Action != nil && c.Action.Tool == SkillTool && c.Result != nil && c.Result.Status == event.OK
}

// ResultSize is the length of the result's text, even if that is forgotten.
func (c *Call) ResultSize() int { return max(len(c.Result.Text), c.forgottenBytes) }

// isRecent reports whether a step is the last turn's prompt, or one of its latest steps.
func (s *State) isRecent(at event.Position) bool {
	return at.Turn == len(s.Turns)-1 && (at.Step == 0 || at.Step >= len(s.Last().Steps)-recentSteps)
}

// forgetFrom drops from a turn, and those after it, what the compaction in force leaves out.
func (s *State) forgetFrom(first int) {
	past := s.Compaction()
	for i := first; i < len(s.Turns); i++ {
		s.forget(i, past)
	}
}

// forget drops from a turn what a compaction leaves out, and the conversations of its finished sub-agents.
func (s *State) forget(turn int, past event.Compacted) {
	t := s.Turns[turn]
	for j, step := range t.Steps {
		at := event.Position{Turn: turn, Step: j}
		hasOpenCalls := slices.ContainsFunc(step.Calls, func(c *Call) bool { return c.Result == nil })
		switch {
		case step.forgotten, !step.Closed, hasOpenCalls, s.isRecent(at):
		case at.Before(past.From):
			t.forgetStep(j)
		default:
			t.forgetResults(step, past.Cleared)
		}
	}
}

// forgetStep keeps what is still asked of a step that a summary stands for: what the user said in it, its context,
// the skills and the tools that it loaded, and the files that it saw.
func (t *Turn) forgetStep(j int) {
	t.Abridged = true
	if j == 0 {
		t.Parts = []event.Part{{Text: Summary(t.Parts)}}
	}
	step := t.Steps[j]
	step.forgotten = true
	step.Text, step.Thought, step.ProviderState = nil, nil, nil
	step.Context = slices.DeleteFunc(slices.Clone(step.Context), func(c event.Context) bool { return c.Nested })
	for _, c := range step.Calls {
		if c.LoadsSkill() {
			continue
		}
		was := *c
		*c = Call{
			Call: event.Call{ID: was.ID, Tool: was.Tool}, Answer: was.Answer, forgottenBytes: was.ResultSize(),
			Result: &event.Result{Call: was.ID, Status: was.Result.Status, Files: was.Result.Files, Shown: was.Result.Shown},
		}
		if was.Action != nil && was.Action.Loads != nil {
			c.Action = &event.Action{Loads: was.Action.Loads}
		}
	}
}

// forgetResults is for a step that is still sent, with the long results of the calls up to an ID cleared.
func (t *Turn) forgetResults(step *Step, cleared int) {
	for _, c := range step.Calls {
		if c.Agent != nil {
			c.Agent = nil
			t.Abridged = true
		}
		if c.ID <= cleared && len(c.Result.Text) > shortResult && !c.LoadsSkill() {
			result := *c.Result // a copy, since a task may still hold it
			result.Text = ""
			c.forgottenBytes = c.ResultSize()
			c.Result = &result
			t.Abridged = true
		}
	}
}

// Lacking lists the turns, by index, that have forgotten something which is needed again.
func (s *State) Lacking() (turns []int) {
	past := s.Compaction()
	for i, t := range s.Turns {
		if t.Abridged && s.lacks(i, past) {
			turns = append(turns, i)
		}
	}
	return turns
}

func (s *State) lacks(turn int, past event.Compacted) bool {
	for j, step := range s.Turns[turn].Steps {
		at := event.Position{Turn: turn, Step: j}
		recent := s.isRecent(at)
		if at.Before(past.From) && !recent {
			continue
		}
		lacksResult := func(c *Call) bool { return c.forgottenBytes > 0 && (recent || c.ID > past.Cleared) }
		if step.forgotten || slices.ContainsFunc(step.Calls, lacksResult) {
			return true
		}
	}
	return false
}

// Source is what it takes to make a turn again, whole. It shares nothing that the state will change.
type Source struct {
	header event.Header
	spans  []Span
}

// SourceOf is that of the turn at an index.
func (s *State) SourceOf(turn int) Source { return Source{s.Header, slices.Clone(s.Turns[turn].spans)} }

// Replay makes the turn from the records that between gives.
func (from Source) Replay(between func(after, through int) iter.Seq2[[]event.Record, error]) (*Turn, error) {
	alone := State{Header: from.header, Seen: map[string]string{}}
	for _, span := range from.spans {
		for records, err := range between(span.After, span.Through) {
			for _, r := range records {
				_, compacts := r.Body.(event.Compacted)
				if err == nil && BelongsToTurn(r.Body) && !compacts {
					err = alone.apply(r)
				}
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if len(alone.Turns) != 1 {
		return nil, errors.New("its records are not those of one turn")
	}
	return alone.Last(), nil
}

// Restore gives the turn at an index its text back, from what Replay has made.
func (s *State) Restore(turn int, whole *Turn) {
	t := s.Turns[turn]
	t.Parts, t.Steps, t.Abridged = whole.Parts, whole.Steps, false
	s.forget(turn, s.Compaction())
}
