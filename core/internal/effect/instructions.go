package effect

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// withdrawn takes the place of a context that the model was told, and that is gone.
const withdrawn = "These instructions no longer hold."

// recordContext records what the model should know before its next step and has not been told. At a turn's start
// that is all that has changed. Later it is a change of mode, and the instructions of the folders
// that its last calls went into.
func (s *Session) recordContext(ctx context.Context, task *driver.Task, env Env, tools []*tool.Tool) error {
	var told map[string]string
	var firstStep, hooked bool
	var reverted string
	var waiting []event.Context
	var visited []permissions.Path
	atWork := s.read(task, func(state *machine.State) {
		told, firstStep = state.Told(), len(state.Last().Steps) == 1
		hooked = state.Last().Hooked != nil
		reverted = prompt.Reverted(state)
		waiting = wantedHosts(state)
		for _, c := range state.Last().LastStep().Calls {
			if c.Started {
				visited = append(visited, c.Action.Paths...)
			}
		}
	})
	if !atWork {
		return context.Canceled
	}

	// The first step comes here again after the hooks of the turn's start. Git need not be asked twice if they only read.
	mayBeStale := firstStep && (!hooked || s.hooks(task, env, hook.TurnStart).mayChange())
	status := s.status(ctx, env, tools, told[statusSource], mayBeStale)
	contexts := []event.Context{{Source: "plan mode"}}
	if env.agent == nil && env.Policy.Mode == permissions.ModePlan {
		contexts[0].Text = prompt.Planning
	}
	if env.agent == nil {
		contexts = append(contexts, s.neighbors(task, told[neighborsSource]))
	}
	contexts = append(contexts, waiting...)
	if reverted != "" {
		contexts = append(contexts, event.Context{Source: "rewind", Text: reverted})
	}
	if firstStep {
		contexts = append(contexts, s.turnContexts(env, commandFacts(env, tools))...)
	}
	contexts = append(contexts, s.instructionFiles(task, env, told, visited, firstStep)...)

	for _, c := range append(contexts, status) {
		was, known := told[c.Source]
		if c.Text == "" && known {
			c.Text = withdrawn
		}
		if c.Text == was {
			continue
		}
		if err := task.Commit(ctx, machine.Delegated{Agent: task.Agent, In: c}); err != nil {
			return err
		}
	}
	return nil
}

// turnContexts are those that belong to no folder.
func (s *Session) turnContexts(env Env, commandFacts string) []event.Context {
	facts := fmt.Sprintf("Platform: %s/%s\nDate: %s", runtime.GOOS, runtime.GOARCH, time.Now().Format(time.DateOnly))
	contexts := []event.Context{{Source: "environment", Text: facts + commandFacts}}
	if env.agent == nil {
		contexts = append(contexts, event.Context{Source: "skills", Text: s.Clean(env.Offer("").Catalogue)})
	}
	return contexts
}
