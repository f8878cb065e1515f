package effect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/defaults"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/sandbox"
)

// Env is what a piece of work is done under: the project as it is now, and the workspace that its tools may reach.
type Env struct {
	Project
	Workspace *tool.Workspace

	dirs  []string     // the further roots
	agent *event.Agent // the sub-agent at work, if one is
}

// Offer is what the project's skills add to a prompt.
func (env Env) Offer(prompt string) Offer {
	if env.Skills == nil {
		return Offer{}
	}
	return env.Skills(prompt)
}

// Env asks for the project anew, so that a rule holds from the moment it is made or revoked.
func (s *Session) Env() (Env, error) {
	var header event.Header
	var settings event.Settings
	s.Driver.Read(func(state *machine.State) { header, settings = state.Header, state.Settings })
	project, err := s.Project(header.Workspace, settings.Dirs...)
	if err != nil {
		return Env{}, err
	}
	env := Env{Project: project, dirs: settings.Dirs}
	env.MaxSteps = cmp.Or(env.MaxSteps, defaults.Steps)
	env.AgentSteps = cmp.Or(env.AgentSteps, defaults.AgentSteps)
	env.Retries = cmp.Or(env.Retries, new(defaults.Retries))
	env.Policy.Mode = settings.Mode

	s.mu.Lock()
	defer s.mu.Unlock()
	// The workspace is kept for as long as it fits, since it learns which versions of files are the session's own.
	env.Workspace = s.env.Workspace
	if env.Workspace == nil || !sameBounds(env, s.env) {
		env.Workspace, err = s.newWorkspace(header, env)
		if err != nil {
			return Env{}, cmp.Or(s.checkWorkspace(header.Workspace), err)
		}
	}
	env.Policy = env.Workspace.Jail.Anchor(env.Policy)
	s.env = env
	return env, nil
}

// sameBounds reports whether two would have the same jail and the same sandbox.
func sameBounds(a, b Env) bool {
	bounds := func(env Env) []any {
		return []any{env.dirs, env.Library, env.Sandbox, env.AllowPrivate, env.Policy.Ask, env.Policy.Deny}
	}
	return reflect.DeepEqual(bounds(a), bounds(b))
}

func (s *Session) lastEnv() Env {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.env
}

// envOf is Env for the agent that a task is for. It fails if the workspace is gone, since every call then would.
func (s *Session) envOf(task *driver.Task) (Env, error) {
	var workspace string
	s.Driver.Read(func(state *machine.State) { workspace = state.Header.Workspace })
	if err := s.checkWorkspace(workspace); err != nil {
		return Env{}, err
	}
	env, err := s.Env()
	s.read(task, func(state *machine.State) {
		env.Policy.Mode = state.Settings.Mode
		if task.Agent != 0 {
			env.agent = new(state.Role)
		}
	})
	return env, err
}

// checkWorkspace fails if the session's folder has been moved or deleted.
func (s *Session) checkWorkspace(workspace string) error {
	if _, err := os.Stat(workspace); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf(`the workspace %s is gone; if it has moved, open the session anew from there or, failing that, `+
		`run "tenon sessions export %s --json | tenon sessions import -" there`, workspace, s.Journal.ID)
}

// StepLimit implements driver.Effects.
func (s *Session) StepLimit() (int, error) {
	env, err := s.Env()
	return env.MaxSteps, err
}

func (s *Session) newWorkspace(header event.Header, env Env) (*tool.Workspace, error) {
	folders := s.Folders
	folders.Roots = []string{header.Workspace}
	for _, dir := range env.dirs {
		if _, err := os.Stat(dir); err == nil {
			folders.Roots = append(folders.Roots, dir)
		}
	}
	folders.Library = slices.Concat(folders.Library, env.Library, s.Journal.SpillDirs(header.Parent))
	j, err := jail.New(folders, env.Policy)
	if err != nil {
		return nil, err
	}
	options := env.Sandbox
	options.Personal = slices.Concat(options.Personal, env.Library)
	box := sandbox.New(options, j)
	box.Join(&s.sandboxed, func(path string) bool { return s.lastEnv().Policy.IsScratchName(path) })
	return &tool.Workspace{
		Jail: j, Sandbox: box, Editor: s.Editor, Secrets: s.Secrets, Environ: s.Environ,
		Seen: s.seen, Shown: s.shown, FirstCommand: s.firstCommandTime, Compose: s.compose,
		Allows: s.allows, AllowPrivate: env.AllowPrivate, LocalPorts: s.localPorts,
		Resources: &s.resources, OutputDir: s.Journal.SpillDir(), Lease: s.lease(), OthersWork: s.othersWork,
	}, nil
}

func (s *Session) seen(path string) (hash string) {
	s.Driver.Read(func(state *machine.State) { hash = state.Writer().Seen[path] })
	return hash
}

func (s *Session) shown(path string) (lines event.Lines) {
	s.Driver.Read(func(state *machine.State) { lines = state.Writer().Shown(path) })
	return lines
}

// Place finds a journaled path again. It was free of links then, and must be now.
func (env Env) Place(path string) (jail.Place, error) {
	place, err := env.Workspace.Jail.ResolveExact(path)
	if err == nil && !place.IsAt(path) {
		err = fmt.Errorf("%s is now a link to %s", path, place.Name)
	}
	return place, err
}
