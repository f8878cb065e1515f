package effect

import (
	"context"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/toolsearch"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// tools lists those that the agent at work has now.
func (s *Session) tools(ctx context.Context, task *driver.Task, env Env) []*tool.Tool {
	var more []*tool.Tool
	if s.Source != nil {
		var problems []string
		more, problems = s.Source.Tools(ctx)
		for _, problem := range problems {
			task.Post(event.Notice{Text: s.Clean(problem)})
		}
	}
	var tools []*tool.Tool
	if env.Tools == nil {
		tools = slices.Concat(s.UsableTools(), more)
	} else {
		tools = slices.Clone(env.Tools(slices.Concat(s.Tools, more)))
	}
	return slices.DeleteFunc(tools, func(t *tool.Tool) bool { return !env.offers(t) })
}

func (env Env) offers(t *tool.Tool) bool {
	switch {
	case t.Mode != "" && t.Mode != env.Policy.Mode:
		return false
	case env.agent == nil:
		return true
	case t.MainAgentOnly:
		return false
	case len(env.agent.Tools) > 0:
		return slices.Contains(env.agent.Tools, t.Name) || slices.Contains(env.agent.Tools, t.DependsOn)
	}
	return !env.agent.ReadOnly || t.Risk == permissions.Read
}

// offered picks the tools that the model of a task's agent is told of.
func (s *Session) offered(ctx context.Context, task *driver.Task, env Env, tools []*tool.Tool) []*tool.Tool {
	var name string
	var loaded []string
	hasServers := slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Server != nil })
	s.read(task, func(state *machine.State) {
		name = chainOf(env, state)[0]
		if hasServers {
			loaded = toolsearch.Loaded(state)
		}
	})
	tools = tool.Offered(tools, name)
	if !hasServers {
		return tools
	}
	m, _ := s.Model(name) // the step reports a failure
	return toolsearch.Offer(tools, loaded, model.InfoOf(ctx, m).Window)
}
