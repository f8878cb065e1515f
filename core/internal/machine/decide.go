package machine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions"
)

// Input is something that happened. Besides the types of this package, most records are inputs that ask to be
// recorded. These are not, since only the machine decides on them: Header, Reply, Sub, Judged, Answer,
// Start, Request, Nudge, End, CommandEnd and Unqueued.
type Input any

// Replied is the end of the model's reply.
type Replied struct {
	Reply  event.Reply
	Cut    bool         // the model's output limit ended it
	Said   []event.Text // its text, unless that was recorded piece by piece as it came
	Misfit string       // why its text does not fit the turn's schema, if there is one
}

// Prepared is a call's action, or in Err why it has none.
type Prepared struct {
	Call    int
	Action  event.Action
	Err     string
	Entropy *event.Entropy     // the measure of its step, if one was taken for this call
	Veto    string             // why a hook denies it
	Policy  permissions.Policy // as it was when the call began to be prepared
	DryRun  bool
	// Rejected says that the user has already said no to it, so no newer rule may let it run.
	Rejected bool
	Typed    bool // as in its Call
}

// Answered is the user's reply to the question in record Question.
type Answered struct {
	Question int
	Choice   event.Choice
	Text     string
}

// Decide returns the records that an input calls for. An input that comes too
// late, such as an answer to a question that is no longer open, calls for none.
func Decide(s *State, in Input) []event.Body {
	to := s.route(in)
	if to.Agent != 0 {
		return s.withWithdrawals(s.decideForAgent(to))
	}
	return s.withWithdrawals(s.decide(to.In))
}

func (s *State) decide(in Input) []event.Body {
	switch in := in.(type) {
	case event.Settings:
		return when(!reflect.DeepEqual(in, s.Settings), in)
	case Switch:
		return s.switched(in)
	case event.Notice, event.Title, event.Queued:
		return []event.Body{in.(event.Body)}
	case event.Background:
		return s.background(in)
	case Dequeue:
		return s.dequeue()
	case event.Command:
		return when(s.Command == nil, in)
	case CommandDone:
		return s.commandDone(in)
	case event.Hooking:
		return when(!s.Running && !s.Hooking && s.Last() != nil, in)
	case event.Hooked:
		return when(s.Hooking || s.Running && len(s.Open()) == 0, in)
	case Stop:
		return s.stop(in)
	case event.Spent:
		return when(in.Usage != event.Usage{}, in)
	case event.Prompt:
		return s.prompt(in)
	case event.Continue:
		return when(s.CanContinue(), in)
	case event.Checkpoint:
		return when(s.Running || s.Hooking, in)
	case event.Observed:
		return when(s.Checkpoint != nil, in)
	case event.Compacted:
		if s.Last() == nil {
			return nil
		}
		in.At = event.Position{Turn: len(s.Turns) - 1, Step: len(s.Last().Steps)}
		return []event.Body{in}
	case event.Rewind:
		return s.rewind(in)
	case event.Rewound:
		return when(s.Rewind != nil, in)
	}
	if s.Running {
		return s.decideInTurn(in)
	}
	return nil
}

// decideInTurn decides on the inputs that only a running turn has.
func (s *State) decideInTurn(in Input) []event.Body {
	switch in := in.(type) {
	case event.Text, event.Retry, event.Context:
		return when(len(s.Open()) == 0, in.(event.Body))
	case event.Steer:
		return []event.Body{in}
	case Replied:
		return s.replied(in)
	case Prepared:
		return s.judge(in)
	case Requested:
		return s.judgeRequest(in)
	case Answered:
		if r := s.requestAsking(in.Question); r != nil {
			return answerRequest(r, in)
		}
		return s.answer(in)
	case event.Output:
		return when(s.openCall(in.Call) != nil, in)
	case event.Result:
		if c := s.openCall(in.Call); c != nil && c.Started {
			return s.finishCall(in)
		}
	}
	return nil
}

// when returns the one record b if ok, and else none.
func when(ok bool, b event.Body) []event.Body {
	if !ok {
		return nil
	}
	return []event.Body{b}
}

func (s *State) prompt(p event.Prompt) []event.Body {
	if s.Running {
		return nil
	}
	// A turn whose files are partly in place must stand in the conversation, where a later undo finds it.
	cutRedo := s.Rewind != nil && s.Rewind.Redo
	out := when(cutRedo, event.Rewound{})
	last := s.Last()
	if cutRedo {
		last = s.afterRewind().Last()
	}
	for _, c := range last.open() {
		out = append(out, c.dropped(event.Interrupted))
	}
	if p.Queued == 0 { // the user has moved on from what the queue was to follow
		out = append(out, when(len(s.Queue) > 0, event.Unqueued{})...)
	}
	if s.Title == "" {
		out = append(out, event.Title{Text: Summary(p.Parts)})
	}
	p.Reads = s.assignIDs(p.Reads)
	return append(out, p)
}

// dropped is the result of a call that a stop left open, once the user has moved on.
func (c *Call) dropped(why event.Reason) event.Result {
	if c.Agent != nil {
		return c.Agent.resultForParent(c.Agent.Last().LastWords(), why)
	}
	return event.Result{Call: c.ID, Status: event.NotRun, Text: toldNotRun}
}

// Summary is the start of a prompt, on one line. An attachment stands there as its base name.
func Summary(parts []event.Part) string {
	const maxRunes = 72
	var words []string
	for _, part := range parts {
		text := part.Text
		if source := part.Source(); source != "" {
			lastSeparator := strings.LastIndexAny(strings.TrimRight(source, `/\`), `/\`)
			text = source[lastSeparator+1:]
		}
		start := text[:min(len(text), 8*maxRunes)] // a pasted log need not be split into words
		words = append(words, strings.Fields(start)...)
	}
	if len(words) == 0 {
		return "Image"
	}
	return phrase.Shorten(strings.Join(words, " "), maxRunes)
}

func (s *State) assignIDs(calls []event.Call) []event.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].ID = s.LastCall + 1 + i
	}
	return calls
}

const emptyReply = "model %q sent an empty reply, as when its server drops a call that it cannot parse; " +
	"send /continue to try again, or choose another model"

// replied records the end of a reply. One without calls ends the turn, unless there is more for the model to do.
func (s *State) replied(in Replied) []event.Body {
	if len(s.Open()) > 0 {
		return nil
	}
	in.Reply.Calls = s.assignIDs(in.Reply.Calls)
	for i := range in.Reply.Calls {
		in.Reply.Calls[i].Origin = event.FromModel
	}
	t := s.Last()
	var out []event.Body
	saidAnything := slices.ContainsFunc(t.Steps[1:], func(step *Step) bool { return len(step.Text)+len(step.Calls) > 0 })
	for _, text := range in.Said {
		out = append(out, text)
		saidAnything = saidAnything || !text.Thought
	}
	out = append(out, in.Reply)

	endAtLimit := when(t.StepsLeft <= 1, event.End{Reason: event.StepLimit})
	switch {
	case len(in.Reply.Calls) > 0:
		return out
	case in.Cut:
		return append(out, event.End{Reason: event.OutputLimit})
	case len(t.PendingSteers) > 0:
		return append(out, endAtLimit...)
	case !saidAnything:
		return append(out, event.End{Reason: event.Failed, Error: fmt.Sprintf(emptyReply, in.Reply.Model)})
	}
	if nudge, ok := s.unfinished(); ok {
		out = append(out, nudge)
		return append(out, endAtLimit...)
	}
	if in.Misfit != "" {
		return append(out, t.misfit(in.Misfit))
	}
	return append(out, event.End{Reason: event.Done})
}

// finishCall records a result after the records that led to it. The last result of a step is also where the step
// limit and the loop guard can end the turn.
func (s *State) finishCall(result event.Result, before ...event.Body) []event.Body {
	out := slices.Concat(before, []event.Body{result})
	switch {
	case len(s.Open()) > 1:
		return out
	case s.Last().OnlyShell() && result.Status == event.Unknown: // it was cut
		return append(out, event.End{Reason: event.Cancelled})
	case s.Last().OnlyShell():
		return append(out, event.End{Reason: event.Done})
	case s.Last().StepsLeft <= 0:
		return append(out, event.End{Reason: event.StepLimit})
	}
	return append(out, s.Last().guard(result)...)
}

// MustSync reports whether the records that Decide made from s must be on disk before anything follows from them.
// That holds for the intent to change something, for the end of a turn or a command, and for what no later
// sync may follow soon: a queued prompt, and a title that the user chose.
func MustSync(s *State, bodies []event.Body) bool {
	var judged *event.Action
	for _, b := range bodies {
		switch b := b.(type) {
		case event.End, event.CommandEnd, event.Checkpoint, event.Rewind, event.Rewound, event.Queued:
			return true
		case event.Title:
			if b.Chosen {
				return true
			}
		case event.Judged:
			judged = &b.Action
		case event.Start:
			if judged == nil {
				judged = s.openCall(b.Call).Action
			}
			return judged.Risk != permissions.Read
		}
	}
	return false
}
