package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

// The entropy gate comes after the permission gate, and can only turn its "allow"
// into a question. A step is measured once, and asked about until one of its changes has started.

const (
	maxAlternatives = 3 // other actions that the question offers beside the reply's own
	// An alternative is offered only if it has this share of the likeliest alternative's probability.
	minAlternativeShare = 0.2

	goAhead = "Go ahead"
)

// Entropy is the step's measure, if it has one.
func (step *Step) Entropy() *event.Entropy {
	for _, c := range step.Calls {
		if c.Entropy != nil {
			return c.Entropy
		}
	}
	return nil
}

// BeforeReply is a read-only copy of the state as it was when the model was asked for the last step.
func (s *State) BeforeReply() *State {
	before := *s
	t := *s.Last()
	t.Steps = t.Steps[:len(t.Steps)-1]
	before.Turns = append(slices.Clone(s.Turns[:len(s.Turns)-1]), &t)
	return &before
}

// overruled reports whether the user has said that the step is not what they meant.
func (step *Step) overruled() bool {
	return slices.ContainsFunc(step.Calls, func(c *Call) bool {
		return c.unsure() && c.Result != nil && c.Result.Status == event.Rejected
	})
}

// unsure reports whether the entropy gate had a question about the call.
func (c *Call) unsure() bool { return c.Entropy != nil && c.Action != nil && c.Action.Question != nil }

// applyEntropyGate adds the step's measure to a call that would run unasked. If the measure is over its threshold,
// the decision becomes a question.
func (step *Step) applyEntropyGate(j *event.Judged, measured *event.Entropy) {
	passed := slices.ContainsFunc(step.Calls, func(c *Call) bool { return c.Entropy != nil && c.Started })
	if passed {
		return
	}
	j.Entropy = cmp.Or(step.Entropy(), measured)
	if j.Entropy == nil || !j.Entropy.Asks() {
		return
	}
	j.Action.Question = entropyQuestion(j.Action, j.Entropy.Candidates)
	j.Decision.Verdict = permissions.Ask
	j.Decision.Reason = "the model is not sure what you mean"
	j.Decision.Always = nil
}

// entropyQuestion offers the reply's own action, which is the first candidate, and the likeliest others.
func entropyQuestion(action event.Action, candidates []event.Candidate) *event.Question {
	title := " " + action.Title
	if action.Command != "" { // a question is Markdown, where a command stays text only in a code block
		title = strings.TrimRight(strings.TrimSuffix(title, action.Command), " ")
		title += "\n\n" + markdown.Block(action.Command)
	}
	q := &event.Question{Text: event.Unsure + title, Choices: []string{goAhead}}
	for i, c := range candidates {
		choice := fmt.Sprintf("%s (%.3g%%)", c.Action, 100*c.P)
		switch {
		case i == 0:
			q.Choices[0] += ": " + choice
		case c.P > 0 && c.P >= minAlternativeShare*candidates[1].P && len(q.Choices) <= maxAlternatives:
			q.Choices = append(q.Choices, choice)
		}
	}
	return q
}

func (s *State) answerEntropyGate(c *Call, answer event.Answer) []event.Body {
	switch {
	case goesAhead(*c.Action.Question, answer):
		return s.startApproved(c, answer)
	case answer.Text != "":
		return s.reject(answer, "This did not run. The user was asked what they meant, and said: "+answer.Text)
	}
	return s.reject(answer, "This did not run, because it is not what the user meant. Ask them what is.")
}

// goesAhead reports whether an answer to the entropy gate picks its first choice.
func goesAhead(q event.Question, a event.Answer) bool {
	picksFirst := a.Text == "" || strings.EqualFold(a.Text, goAhead) || slices.Index(q.Choices, a.Text) == 0
	return a.Choice == event.Approve && picksFirst
}

// Feedback is what the records that Decide made from s teach about the threshold, and the measure that they are
// about. The measure is nil if they teach nothing.
func Feedback(s *State, bodies []event.Body) (event.Feedback, *event.Entropy) {
	for _, body := range bodies {
		switch b := body.(type) {
		case event.Judged:
			if b.Entropy != nil && !b.Entropy.Asks() && s.openCall(b.Call).Entropy == nil {
				return event.Passed, b.Entropy
			}
		case event.Answer:
			c := s.openCall(b.Call)
			if b.Request || !c.unsure() || b.Choice == event.Later || c.Entropy.Error != "" {
				continue
			}
			if goesAhead(*c.Action.Question, b) {
				return event.Confirmed, c.Entropy
			}
			return event.Corrected, c.Entropy
		case event.Rewound:
			if !s.Rewind.Redo {
				return event.Undone, s.Last().leastSure
			}
		}
	}
	return "", nil
}

// noteEntropy keeps the turn's leastSure up to date with a call that has its result.
func (t *Turn) noteEntropy(c *Call) {
	if e := c.Entropy; e != nil && !e.Asks() && c.Acted() && (t.leastSure == nil || e.Bits > t.leastSure.Bits) {
		t.leastSure = e
	}
}
