package machine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// judge is the gate. Nothing starts but through it.
func (s *State) judge(in Prepared) []event.Body {
	c := s.call(in.Call)
	if c == nil || c.Action != nil {
		return nil
	}
	judged := event.Judged{Call: c.ID, Action: in.Action, Agent: s.Of}
	if q := in.Action.Question; q != nil && q.Plan != "" {
		judged.Action.Question = &event.Question{Text: q.Text, Plan: cmp.Or(s.Working, permissions.ModeAsk)}
	}
	if s.Of != 0 {
		judged.Action.Title = s.Role.Type + ": " + in.Action.Title
		if in.Action.Agent != nil || in.Action.Question != nil && in.Action.Question.Plan != "" {
			in.Err = "a sub-agent cannot do this; say in your report what is needed"
		}
	}
	if in.Err != "" {
		return s.settle(event.Result{Call: c.ID, Status: event.Error, Text: in.Err}, judged)
	}
	if s.Settings.Mode.Stricter(in.Policy.Mode) {
		in.Policy.Mode = s.Settings.Mode
	}
	if judged.Decision = permissions.Decide(in.Policy, in.Action.Action); in.Veto != "" {
		judged.Decision = permissions.Decision{Verdict: permissions.Deny, Reason: in.Veto}
	}
	switch verdict := judged.Decision.Verdict; {
	case in.DryRun && (verdict != permissions.Allow || in.Action.Risk != permissions.Read || in.Action.Command != ""):
		text := fmt.Sprintf("Dry run, so this did not run. Arguments: %s\nThe gate's decision: %s, because %s.", c.Args, verdict, judged.Decision.Reason)
		return s.settle(event.Result{Call: c.ID, Status: event.DryRun, Text: text}, judged)
	case verdict == permissions.Deny:
		return s.settle(denial(c, judged.Decision), judged)
	case in.Action.Question != nil:
		judged.Decision = permissions.Decision{Verdict: permissions.Ask, Reason: "the model has a question"}
	case partlyConfined(judged) && !s.Warned:
		return []event.Body{event.Notice{Text: toldPartial}, judged, event.Start{Call: c.ID}}
	case verdict == permissions.Allow:
		return []event.Body{judged, event.Start{Call: c.ID}}
	}
	return []event.Body{judged}
}

const toldPartial = "This system gives the sandbox no namespaces. A command in auto mode still cannot write outside the workspace or use the network, not even its own loopback, " +
	"but it can read the workspace's secret files and change its git hooks and editor tasks. Install bubblewrap to cover those."

func partlyConfined(j event.Judged) bool {
	return j.Decision.Sandbox == permissions.Write && j.Action.Sandbox == permissions.Partial
}

func denial(c *Call, d permissions.Decision) event.Result {
	return event.Result{Call: c.ID, Status: event.Denied, Text: "Denied: " + d.Reason + "."}
}

func (s *State) answer(in Answered) []event.Body {
	c := s.Asking(in.Question)
	if c == nil {
		return nil
	}
	answer := event.Answer{Call: c.ID, Choice: in.Choice, Text: in.Text}
	result := event.Result{Call: c.ID, Status: event.OK}
	switch q := c.Action.Question; {
	case q != nil && in.Choice == event.Later:
		return s.askLater(answer, *q)
	case q != nil && q.Plan != "":
		return s.verdict(answer, *q)
	case q != nil && in.Choice == event.Approve:
		result.Text = "The user answered: " + in.Text
	case q != nil:
		result.Status, result.Text = event.Rejected, "The user chose not to answer."
	case in.Choice != event.Approve && in.Choice != event.Always:
		result.Status, result.Text = event.Rejected, "The user rejected this call, so it did not run. Do not try it again unless asked."
		if in.Text != "" {
			result.Text += " The user said: " + in.Text
		}
	default:
		// The mode may have become stricter while the question was open.
		d := permissions.Decide(permissions.Policy{Mode: s.Settings.Mode}, c.Action.Action)
		if d.Verdict != permissions.Deny {
			return []event.Body{answer, event.Start{Call: c.ID}}
		}
		result = denial(c, d)
	}
	return s.settle(result, answer)
}

// askLater ends the turn on the model's question, so that the next prompt answers it.
func (s *State) askLater(answer event.Answer, q event.Question) []event.Body {
	out := []event.Body{answer}
	for _, c := range s.Open() {
		result := c.dropped()
		if c.ID == answer.Call {
			result.Status, result.Text = event.OK, "The question was shown. The user's next message answers it."
		}
		out = append(out, result)
	}
	text := q.Text + "\n"
	for i, choice := range q.Choices {
		text += fmt.Sprintf("\n%d. %s", i+1, choice)
	}
	return append(out, event.Text{Text: strings.TrimSpace(text)}, event.Reply{}, event.End{Reason: event.Done})
}
