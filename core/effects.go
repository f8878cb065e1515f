package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// effect takes from the state what a piece of work needs, and returns the work,
// which runs in a goroutine of its own and must not look at the state again.
// It fails only if the journal does, which has then ended the turn.
func (s *Session) effect(e machine.Effect) (func(context.Context) report, error) {
	if e.Work == machine.Run {
		id, ws, plan := e.Call.ID, s.grounds.ws, s.plans[e.Call.ID]
		delete(s.plans, id)
		plan.Run = plan.Under(e.Call.Decision)
		return func(ctx context.Context) report { return report{in: s.run(ctx, ws, id, plan)} }, nil
	}
	g, err := s.ground()
	if err != nil {
		return func(context.Context) report { return report{in: failure(err)} }, nil //nolint:nilerr // it ends the turn as a record
	} else if e.Work == machine.Prepare {
		call := e.Call.Call
		return func(ctx context.Context) report { return s.prepare(ctx, g, call) }, nil
	}
	if err := s.brief(g); err != nil {
		return nil, err
	}
	c := s.consult(g, func(in machine.Input) { s.post(report{in: in}) })
	return func(ctx context.Context) report { return report{in: c.next(ctx, s.tools(ctx, g))} }, nil
}

// failure is the input by which an effect ends the turn.
func failure(err error) machine.Input { return event.End{Reason: event.Failed, Error: err.Error()} }

func (s *Session) tools(ctx context.Context, g ground) []*tool.Tool {
	tools := s.host.cfg.Tools
	if s.opts.Tools != nil {
		more, problems := s.opts.Tools.Tools(ctx)
		for _, problem := range problems {
			s.post(report{in: event.Notice{Text: s.host.clean(problem)}})
		}
		tools = slices.Concat(tools, more)
	}
	if g.Tools != nil {
		return g.Tools(tools)
	}
	return tools
}

func (s *Session) prepare(ctx context.Context, g ground, call event.Call) report {
	in := machine.Prepared{Call: call.ID, Policy: g.Policy, DryRun: s.host.cfg.DryRun}
	tools := s.tools(ctx, g)
	t := tool.Find(tools, call.Tool)
	if t == nil {
		var names []string
		for _, t := range tools {
			names = append(names, t.Name)
		}
		in.Action = event.Action{Action: permissions.Action{Tool: call.Tool}, Kind: event.KindOther, Title: fmt.Sprintf("Unknown tool %.80q", call.Tool)}
		in.Err = fmt.Sprintf("there is no tool %.80q; the tools are %s", call.Tool, strings.Join(names, ", "))
		return report{in: in}
	}
	plan, err := t.Prepare(ctx, g.ws, []byte(call.Args))
	if in.Action = plan.Action; err != nil {
		in.Err = tool.Clip(s.host.clean(err.Error()))
		return report{in: in}
	}
	// A call that will be denied, since the machine can only be stricter, leaves no copy of its files.
	if permissions.Decide(in.Policy, in.Action.Action).Verdict == permissions.Deny && !in.DryRun {
		in.Action.Changes, plan.Edits = nil, nil
	}
	for _, edit := range plan.Edits {
		if edit.File.Exists {
			_, err = s.journal.Put(edit.File.Data)
		}
		if err == nil && !edit.Remove {
			_, err = s.journal.Put(edit.Data)
		}
		if err != nil {
			return report{in: failure(err)}
		}
	}
	return report{in: in, plan: plan}
}
