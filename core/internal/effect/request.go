package effect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// asker returns the way for a running call to make requests, one at a time.
func (s *Session) asker(task *driver.Task) tool.Asker {
	turn := make(chan struct{}, 1)
	return func(ctx context.Context, action event.Action) (string, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return "", ctx.Err()
		}
		return s.request(ctx, task, action)
	}
}

// request gives the machine a request, and reads from the records what comes of it.
func (s *Session) request(ctx context.Context, task *driver.Task, action event.Action) (string, error) {
	env, err := s.Env()
	if err != nil {
		return "", err
	}
	call := task.Call.ID
	action.Tool = cmp.Or(action.Tool, task.Call.Action.Tool)
	action.Kind = cmp.Or(action.Kind, event.KindOther)
	action.Risk = cmp.Or(action.Risk, task.Call.Action.Risk)
	action.Title, action.Detail = s.Clean(action.Title), s.Clean(action.Detail)
	if q := action.Question; q != nil {
		action.Question = &event.Question{Text: s.Clean(q.Text)}
		for _, choice := range q.Choices {
			action.Question.Choices = append(action.Question.Choices, s.Clean(choice))
		}
	}

	before := s.Driver.Seq()
	if err := task.Commit(ctx, machine.Requested{Call: call, Action: action, Policy: s.requestPolicy(env)}); err != nil {
		return "", err
	}
	asked := false // an answer that comes before the question is to an earlier one
	for records := range s.Driver.Subscribe(ctx, before) {
		for _, r := range records {
			switch b := r.Body.(type) {
			case event.Request:
				if b.Call == call && b.Decision.Verdict != permissions.Ask {
					return "", denialOf(b.Decision)
				}
				asked = asked || b.Call == call
			case event.Answer:
				if asked && b.Request && b.Call == call {
					return s.outcomeOf(b, action)
				}
			}
		}
	}
	return "", cmp.Or(ctx.Err(), driver.ErrClosed)
}

// outcomeOf lets an approval hold, unless the mode or a rule has come to deny the action while its question was open.
func (s *Session) outcomeOf(answer event.Answer, action event.Action) (string, error) {
	if answer.Choice == event.Reject {
		return "", tool.Refusal(machine.WhyNot(answer))
	}
	if !answer.Choice.Approves() {
		return "", errors.New(machine.WhyNot(answer))
	}
	env, err := s.Env()
	if err != nil {
		return "", err
	}
	env.Policy.Unattended = false // somebody has answered
	return answer.Text, denialOf(permissions.Decide(env.Policy, action.Action))
}

func denialOf(d permissions.Decision) error {
	if d.Verdict == permissions.Deny {
		return errors.New(d.Reason)
	}
	return nil
}

// askAgain brings a request that an interruption left open to the gate once more, under the rules of now.
func (s *Session) askAgain(task *driver.Task) machine.Input {
	env, err := s.Env()
	if err != nil {
		return failure(err)
	}
	in := machine.Requested{Call: task.Call.ID, Policy: s.requestPolicy(env)}
	s.Driver.Read(func(state *machine.State) {
		if r := state.RequestOf(in.Call); r != nil {
			in.Action = r.Action
		}
	})
	return in
}

// requestPolicy is the project's, with what the user has allowed until the session is closed.
func (s *Session) requestPolicy(env Env) permissions.Policy {
	s.mu.Lock()
	defer s.mu.Unlock()
	env.Policy.Allow = slices.Concat(env.Policy.Allow, s.approved)
	return env.Policy
}

// allows reports whether a request would pass the gate with no question.
func (s *Session) allows(action permissions.Action) bool {
	env, err := s.Env()
	return err == nil && permissions.Decide(s.requestPolicy(env), action).Verdict == permissions.Allow
}

func (s *Session) localPorts() []int { return s.lastEnv().Policy.LocalPorts() }

// approve keeps rules for the session's requests. They are not stored, so no export or fork carries them.
func (s *Session) approve(rules []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range rules {
		if grant, err := permissions.ParseGrant(rule); err == nil {
			s.approved = append(s.approved, grant)
		}
	}
}
