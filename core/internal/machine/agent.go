package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions"
)

// A sub-agent is a State inside the call that started it, and the same three
// functions move it. So one journal, one driver and one recovery serve both.

const (
	maxReport  = 32 << 10 // bytes of a sub-agent's last words that its parent is given
	maxChanges = 40       // calls that may have changed something, listed after those words
)

// Delegated is an input for the conversation of a sub-agent, or with Agent 0 for
// the session's own. An input that names a call or a question needs no wrapping.
type Delegated struct {
	Agent int
	In    Input
}

// Within is a sub-agent's state, for reading, under the session's settings of
// the moment. It is s itself for agent 0, and nil if no such agent is at work.
func (s *State) Within(agent int) *State {
	if agent == 0 {
		return s
	}
	c := s.openCall(agent)
	if c == nil || c.Agent == nil || !c.Agent.Running {
		return nil
	}
	sub := *c.Agent
	sub.Settings = s.Settings
	sub.LastCall = s.LastCall
	sub.Warned = s.Warned
	if sub.Role.ReadOnly {
		sub.Settings.Mode = permissions.ModePlan
	}
	return &sub
}

// Writer is the conversation that may change files now. There is only one, because a sub-agent that may change
// files never runs beside another call.
func (s *State) Writer() *State {
	runsWriter := func(c *Call) bool { return c.Agent != nil && c.Agent.Running && !c.Agent.Role.ReadOnly }
	if c := s.findOpen(runsWriter); c != nil {
		return c.Agent
	}
	return s
}

// Pending is Open with the open calls of sub-agents, each before the call that holds it.
func (s *State) Pending() (calls []*Call) {
	for _, c := range s.Open() {
		if c.Agent != nil {
			calls = append(calls, c.Agent.Open()...)
		}
		calls = append(calls, c)
	}
	return calls
}

// route finds the conversation that an input is for.
func (s *State) route(in Input) Delegated {
	var c *Call
	switch in := in.(type) {
	case Delegated:
		return in
	case Prepared:
		c = s.openCall(in.Call)
	case Answered:
		c = s.Asking(in.Question)
		if c != nil && c.Action.Question != nil && in.Choice == event.Later {
			return Delegated{In: in} // only the session's own conversation gets the next prompt
		}
	case event.Result:
		c = s.openCall(in.Call)
	}
	if c == nil {
		return Delegated{In: in}
	}
	return Delegated{Agent: c.ParentCall, In: in}
}

// decideForAgent has a sub-agent decide. The records of its conversation are wrapped in a Sub. Where its turn would
// end, the call that started it gets its result.
func (s *State) decideForAgent(to Delegated) (out []event.Body) {
	sub := s.Within(to.Agent)
	if sub == nil {
		return nil
	}
	words := sub.Last().LastWords()
	for _, body := range sub.decide(to.In) {
		if text, ok := body.(event.Text); ok && !text.Thought {
			words = text.Text
		}
		switch b := body.(type) {
		case event.Text, event.Reply, event.Context, event.Nudge, event.Compacted:
			body = event.Sub{Agent: to.Agent, Body: b}
		case event.End:
			return s.finishCall(sub.resultForParent(words, b.Reason), out...)
		}
		out = append(out, body)
	}
	return out
}

// resultForParent is what a sub-agent's parent is told: its last words, and what it may have changed.
func (s *State) resultForParent(words string, why event.Reason) event.Result {
	if len(words) > maxReport {
		words = strings.ToValidUTF8(words[:maxReport], "") + "\n[The rest is left out.]"
	}
	words = cmp.Or(strings.TrimSpace(words), "[It said nothing.]")
	r := event.Result{Call: s.ParentCall, Status: event.OK, Text: words}
	if why != event.Done {
		r.Status = event.Error
		r.Text = fmt.Sprintf("The sub-agent stopped before it was done (%s). Its last words:\n%s", why, words)
	}
	if changes := s.Last().changeTitles(); len(changes) > 0 {
		r.Text += "\n\n[Its calls that may have changed something:\n- " + strings.Join(changes, "\n- ") + "]"
	}
	return r
}

// changeTitles lists the turn's calls that may have changed something, each title once.
func (t *Turn) changeTitles() []string {
	var changes []string
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.Acted() && !slices.Contains(changes, c.Action.Title) {
				changes = append(changes, c.Action.Title)
			}
		}
	}
	return phrase.First(changes, maxChanges)
}

// spawn starts a call's sub-agent, or resumes it after a stop. Its role is taken anew, since its file may have changed.
func (s *State) spawn(c *Call) {
	role := *c.Action.Agent
	if c.Agent == nil {
		first := &Turn{Parts: []event.Part{{Text: role.Task}}, Steps: []*Step{{Closed: true}}}
		c.Agent = &State{ParentCall: c.ID, Header: s.Header, Seen: map[string]string{}, Turns: []*Turn{first}}
	}
	c.Agent.Role = role
	c.Agent.run(role.Steps)
}

func (s *State) applySub(r event.Record, b event.Sub) error {
	if b.Agent == 0 || s.Within(b.Agent) == nil {
		return errors.New("its sub-agent is not at work")
	}
	r.Body = b.Body
	switch r.Body.(type) {
	case event.Text, event.Reply, event.Context, event.Nudge, event.Compacted:
		sub := s.openCall(b.Agent).Agent
		err := sub.apply(r)
		s.LastCall = max(s.LastCall, sub.LastCall)
		return err
	}
	return errors.New("a sub-agent has no such record")
}
