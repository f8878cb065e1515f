package core

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/internal/text"
)

// maxHookText is how many bytes of each part of a hook's reply are kept.
const maxHookText = 16 << 10

// hooking is the hooks of one piece of work, with what they are to be told of it.
type hooking struct {
	host   *Host
	hooks  []hook.Hook
	event  hook.Event
	notify func(event.Notice)
}

// hooking gives no hook to a dry run, since a hook may change anything.
func (s *Session) hooking(g ground, st *machine.State, point hook.Point) hooking {
	e := hook.Event{Point: point, Session: s.ID(), Workspace: st.Header.Workspace, Agent: st.Role.Type}
	h := hooking{s.host, g.Hooks, e, func(n event.Notice) { s.post(report{in: n}) }}
	if s.host.cfg.DryRun {
		h.hooks = nil
	}
	return h
}

func (h hooking) wanted() bool {
	return slices.ContainsFunc(h.hooks, func(one hook.Hook) bool { return one.Wants(h.event) })
}

// about adds a call to the event.
func (h hooking) about(call event.Call, action event.Action) hooking {
	e := &h.event
	if e.Tool = action.Tool; !h.wanted() {
		return h
	}
	if args := h.host.clean(call.Args); json.Valid([]byte(args)) {
		e.Args = json.RawMessage(args)
	}
	e.Command = h.host.clean(action.Command)
	for _, path := range action.Paths {
		e.Paths = append(e.Paths, path.Name)
	}
	for _, change := range action.Changes {
		if change.After != "" {
			e.Changes = append(e.Changes, change.Path)
		}
	}
	return h
}

// run calls the hooks in order, up to the first that denies.
func (h hooking) run(ctx context.Context) (told []event.Context, denial string) {
	fit := func(words string) string { return text.Clip(h.host.clean(strings.TrimSpace(words)), maxHookText) }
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
			h.notify(event.Notice{Text: notice})
		}
		if reply.Deny != "" && h.event.Point == hook.BeforeTool {
			return nil, fit(fmt.Sprintf("the hook %q says: %s", one.Name, strings.TrimRight(reply.Deny, ".\r\n ")))
		} else if tell := fit(reply.Tell); tell != "" {
			told = append(told, event.Context{Source: one.Name, Text: tell})
		}
	}
	return told, ""
}

// turnStart is the work of the hooks that the turn is still owed, or nil.
func (s *Session) turnStart(g ground) func(context.Context) report {
	h, t := s.hooking(g, &s.state, hook.TurnStart), s.state.Last()
	if t.Hooked != nil || len(t.Steps) > 1 || !h.wanted() {
		return nil
	}
	h.event.Prompt, h.event.Records = prompt.Typed(t.Parts), s.Records()
	return func(ctx context.Context) report {
		told, _ := h.run(ctx)
		return report{in: event.Hooked{Told: told}}
	}
}

// turnEnd holds up the driver, until Cancel, Close or the next prompt.
func (s *Session) turnEnd(t *machine.Turn) {
	h := s.hooking(s.grounds, &s.state, hook.TurnEnd)
	if t.End.Reason == event.Cancelled || t.End.Reason == event.Interrupted || !h.wanted() {
		return
	}
	h.event.Reason, h.event.Text = t.End.Reason, s.host.clean(t.LastWords())
	h.notify = func(n event.Notice) {
		if s.turn != nil {
			_ = s.feed(n) // a failure has been given to the turn's job
		}
	}
	ctx, cancel := s.abortable()
	defer cancel()
	h.run(ctx)
}
