package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

const (
	maxReply = 16 << 20 // bytes of text and thought in one reply
	maxCalls = 128      // in one reply
	maxShown = 1 << 20  // bytes of a call's live output
)

// effect takes from the state what a piece of work needs, and returns the work,
// which runs in a goroutine of its own and must not look at the state again.
func (s *Session) effect(e machine.Effect) func(context.Context) report {
	if e.Work == machine.CallModel {
		name, req := s.state.Settings.Model, prompt.Request(&s.state, s.journal.Get)
		return func(ctx context.Context) report { return report{in: s.callModel(ctx, name, req)} }
	}
	call, g := e.Call.Call, s.grounds
	if e.Work == machine.Run {
		plan := s.plans[call.ID]
		delete(s.plans, call.ID)
		plan.Run = plan.Under(e.Call.Decision)
		return func(ctx context.Context) report { return report{in: s.run(ctx, g.ws, call.ID, plan)} }
	}
	g, err := s.ground()
	if err != nil {
		return func(context.Context) report { return report{in: failure(err)} }
	}
	return func(ctx context.Context) report { return s.prepare(ctx, g, call) }
}

// failure is the input by which an effect ends the turn.
func failure(err error) machine.Input { return event.End{Reason: event.Failed, Error: err.Error()} }

func (s *Session) tools(ctx context.Context) []*tool.Tool {
	if s.opts.Tools == nil {
		return s.host.cfg.Tools
	}
	more, problems := s.opts.Tools.Tools(ctx)
	for _, problem := range problems {
		s.post(report{in: event.Notice{Text: s.host.clean(problem)}})
	}
	return slices.Concat(s.host.cfg.Tools, more)
}

func find(tools []*tool.Tool, name string) *tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func (s *Session) callModel(ctx context.Context, name string, req model.Request) (in machine.Input) {
	defer func() {
		if p := recover(); p != nil {
			in = failure(fmt.Errorf("the client of model %q failed with a bug: %v", name, p))
		}
	}()
	m, err := s.host.cfg.Model(name)
	if err != nil {
		return failure(err)
	}
	tools := s.tools(ctx)
	for _, t := range tools {
		req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	size := 0
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return failure(fmt.Errorf("model %q: %w", name, err))
		}
		size += len(chunk.Text) + len(chunk.Thought)
		if size > maxReply || chunk.Reply != nil && len(chunk.Reply.Calls) > maxCalls {
			return failure(fmt.Errorf("model %q: its reply is over the limit of %d MiB or %d calls; ask for less at once", name, maxReply>>20, maxCalls))
		}
		if chunk.Thought != "" {
			s.post(report{in: event.Text{Text: chunk.Thought, Thought: true}})
		}
		if chunk.Text != "" {
			s.post(report{in: event.Text{Text: chunk.Text}})
		}
		if reply := chunk.Reply; reply != nil {
			calls := slices.Clone(reply.Calls)
			for i, c := range calls {
				t := find(tools, c.Tool)
				calls[i].Parallel = t != nil && t.Risk == permissions.Read && !t.Interactive
			}
			return machine.Replied{Reply: event.Reply{Model: name, Calls: calls, Usage: reply.Usage}, Cut: reply.Cut}
		}
	}
	return failure(fmt.Errorf("model %q: its reply ended early; send /continue to go on", name))
}

func (s *Session) prepare(ctx context.Context, g ground, call event.Call) report {
	in := machine.Prepared{Call: call.ID, Policy: g.Policy, DryRun: s.host.cfg.DryRun}
	tools := s.tools(ctx)
	t := find(tools, call.Tool)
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
