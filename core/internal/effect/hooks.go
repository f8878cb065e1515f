package effect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/internal/text"
)

// maxHookText is how many bytes of each part of a hook's reply are kept.
const maxHookText = 16 << 10

// hookRunner runs the hooks of one point, and holds what they are to be told.
type hookRunner struct {
	host  *Host
	task  *driver.Task // nil for hooks that run beside the turn
	post  func(machine.Input)
	hooks []hook.Hook
	event hook.Event
}

// hooks gives a dry run none, since a hook may change anything.
func (s *Session) hooks(task *driver.Task, env Env, point hook.Point) hookRunner {
	h := hookRunner{host: s.Host, task: task, post: s.Driver.Post, event: hook.Event{Point: point, Session: s.Journal.ID}}
	if task != nil {
		h.post = task.Post
	}
	if s.DryRun || len(env.Hooks) == 0 {
		return h
	}
	h.hooks, h.event.Workspace = env.Hooks, env.Workspace.Jail.Dir()
	if env.agent != nil {
		h.event.Agent = env.agent.Type
	}
	return h
}

func (h hookRunner) wanted() bool {
	return slices.ContainsFunc(h.hooks, func(one hook.Hook) bool { return one.Wants(h.event) })
}

// mayChange reports whether any of the hooks that are wanted may change files.
func (h hookRunner) mayChange() bool {
	return slices.ContainsFunc(h.hooks, func(one hook.Hook) bool { return one.Wants(h.event) && !one.ReadOnly })
}

// about adds a call to the event.
func (h hookRunner) about(call event.Call, action event.Action) hookRunner {
	e := &h.event
	e.Tool, e.As = action.Tool, action.As()
	if !h.wanted() {
		return h
	}
	if args := h.host.Clean(call.Args); json.Valid([]byte(args)) {
		e.Args = json.RawMessage(args)
	}
	e.Command = h.host.Clean(action.Command)
	for _, path := range action.Paths {
		if !slices.Contains(e.Paths, path.Name) {
			e.Paths = append(e.Paths, path.Name)
		}
	}
	for _, change := range action.Changes {
		if change.After != "" {
			e.Changes = append(e.Changes, change.Path)
		}
	}
	return h
}

// run calls the hooks in order, up to the first that denies.
func (h hookRunner) run(ctx context.Context) (told []event.Context, denial string) {
	fit := func(words string) string { return text.Clip(h.host.Clean(strings.TrimSpace(words)), maxHookText) }
	for _, one := range h.hooks {
		if !one.Wants(h.event) {
			continue
		}
		reply, err := one.Call(ctx, h.event)
		if err != nil {
			problem := fmt.Sprintf("the hook %q failed: %v", one.Name, err)
			if h.event.Point == hook.BeforeTool || ctx.Err() != nil {
				return told, fit(problem)
			}
			reply = hook.Reply{Notice: "Going on, though " + problem}
		}
		if notice := fit(reply.Notice); notice != "" {
			h.post(event.Notice{Text: notice})
		}
		if reply.Deny != "" && h.event.Point == hook.BeforeTool {
			return nil, fit(fmt.Sprintf("the hook %q says: %s", one.Name, strings.TrimRight(reply.Deny, ".\r\n ")))
		}
		if tell := fit(reply.Tell); tell != "" {
			told = append(told, event.Context{Source: one.Name, Text: tell})
		}
	}
	return told, ""
}

// beforeTool runs the hooks before a call, and returns why one denies it, or "".
func (s *Session) beforeTool(
	ctx context.Context, task *driver.Task, env Env, call event.Call, action event.Action,
) (denial string) {
	h := s.hooks(task, env, hook.BeforeTool).about(call, action)
	if !mayChange(task, action) {
		_, denial = h.run(ctx)
		return denial
	}
	s.watchHooks(ctx, h, env, func() { _, denial = h.run(ctx) })
	return denial
}

// turnStart runs the hooks of a turn's start, if it has any and has not had them.
func (s *Session) turnStart(ctx context.Context, task *driver.Task, env Env) (hooked event.Hooked, ran bool) {
	h := s.hooks(task, env, hook.TurnStart)
	if task.Agent != 0 || !h.wanted() {
		return hooked, false
	}
	s.read(task, func(state *machine.State) {
		turn := state.Last()
		ran = turn.Hooked == nil && len(turn.Steps) == 1
		if ran {
			h.event.Prompt = prompt.Typed(turn.Parts)
			h.event.Turn = startingTurn(state)
		}
	})
	if !ran {
		return hooked, false
	}
	for r := range s.Driver.Between(h.event.Turn.Seq-1, h.event.Turn.Seq) { // the state knows no time
		h.event.Turn.Time = r.Time
	}
	if slices.ContainsFunc(h.hooks, func(one hook.Hook) bool { return one.Wants(h.event) && !one.NoRecords }) {
		h.event.Records = slices.Collect(s.Driver.Between(0, s.Driver.Seq()))
	}
	s.watchHooks(ctx, h, env, func() { hooked.Told, _ = h.run(ctx) })
	return hooked, true
}

// startingTurn describes the last turn to the hooks of its start.
func startingTurn(state *machine.State) hook.Turn {
	turn := hook.Turn{Seq: state.Last().Seq, Model: state.Last().Model}
	from := state.Compaction().From
	firstWhole := min(from.Turn+min(from.Step, 1), len(state.Turns))
	for _, t := range state.Turns[firstWhole:] {
		if t.Hooked != nil {
			turn.Told = append(turn.Told, t.Hooked.Told...)
		}
		for _, step := range t.Steps {
			for _, c := range step.Calls {
				turn.Calls = append(turn.Calls, hook.Call{Call: c.Call, Result: c.Result})
			}
		}
	}
	return turn
}

// HasHooksFor implements driver.Effects. It goes by the project as the turn last saw it.
func (s *Session) HasHooksFor(end event.End) bool {
	stopped := end.Reason == event.Cancelled || end.Reason == event.Interrupted
	return !stopped && s.hooks(nil, s.lastEnv(), hook.TurnEnd).wanted()
}

func (s *Session) turnEnd(ctx context.Context, task *driver.Task) machine.Input {
	h := s.hooks(task, s.lastEnv(), hook.TurnEnd)
	var words string
	s.read(task, func(state *machine.State) { h.event.Reason, words = state.Last().End.Reason, state.Last().LastWords() })
	h.event.Text = s.Clean(words)
	s.watchHooks(ctx, h, s.lastEnv(), func() { h.run(ctx) })
	return event.Hooked{}
}
