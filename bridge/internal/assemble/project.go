package assemble

import (
	"github.com/tenon/tenon/bridge/internal/project"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/entropy"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/memory"
	"github.com/tenon/tenon/core/skills"
	"github.com/tenon/tenon/core/tool"
)

// projects is the registry as sessions use it.
type projects struct {
	project.Registry
	app *App
}

// Checkout also hands a worktree's own choices to its project, so that a session there is enough to share them.
func (p projects) Checkout(workspace string) event.Checkout {
	if err := p.app.Settings.Choices().Gather(workspace); err != nil {
		p.app.Log.Info("a workspace's choices stay under their former name", "error", err)
	}
	return p.Registry.Checkout(workspace)
}

// project is all that holds in a workspace now. The host asks for it at every step.
func (a *App) project(workspace string, dirs ...string) (core.Project, error) {
	p, err := a.Settings.For(workspace, dirs...)
	if err != nil {
		return core.Project{}, err
	}
	if err := a.Toolbox.Check(p.Tools); err != nil {
		return core.Project{}, err
	}
	hookSpecs, err := a.HookSpecs(p.Hooks...)
	if err != nil {
		return core.Project{}, err
	}
	project := core.Project{
		Policy:       p.Policy,
		Sandbox:      p.Sandbox,
		AllowPrivate: p.Web.AllowPrivate,
		MaxSteps:     p.MaxSteps,
		AgentSteps:   p.AgentSteps,
		Models:       p.Chain,
		Retries:      p.Retries,
		Notice:       a.notice(p),
		Hooks:        a.hooks.For(workspace, hookSpecs),
		Entropy:      a.entropyGate(p),
		Tools: func(tools []*tool.Tool) []*tool.Tool {
			return a.Toolbox.Arrange(p, withProjectHosts(a.Settings, p, tools))
		},
	}
	project.Policy.Unattended = a.unattended && !a.Settings.DryRun

	a.Memory.Plug(&project, !p.Memory.Off, func() memory.Options { return a.memoryOptions(p) })
	a.SkillsOf(p).Plug(&project, !p.Tools[skills.ToolName].Off)
	return project, nil
}

// SkillsOf is a project's skills, commands and sub-agents, as its rules and its trust leave them.
func (a *App) SkillsOf(p *settings.Project) *skills.Set {
	return a.Skills.For(p.Workspace, p.Policy, p.Choices.TrustedFiles())
}

// entropyGate is nil if the settings turn it off. If they say nothing, each model's calibration decides.
func (a *App) entropyGate(p *settings.Project) *entropy.Gate {
	isSet := p.EntropyGate != nil
	if isSet && !*p.EntropyGate {
		return nil
	}
	return &entropy.Gate{Store: entropy.StoreIn(a.Settings.DataDir), Always: isSet, Log: a.Log}
}
