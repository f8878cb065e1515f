package settings

import (
	"cmp"
	"path/filepath"

	"github.com/tenon/tenon/bridge/internal/choices"
	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/bridge/internal/project"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/sandbox"
)

// Project is the settings as they hold in one workspace.
type Project struct {
	// file has every setting, merged from all its sources. The fields below take the place of those that need more work.
	file

	Model   string
	Chain   []string // of models to fall back along
	Sandbox sandbox.Options
	Hooks   []Hook
	Policy  permissions.Policy
	Rules   []Rule // those of Policy

	Workspace string
	// Foreign is what the workspace has for other agents, whether that is trusted or not.
	Foreign  foreign.Setup
	Imported []foreign.Server // the user's own, which "tenon login" took from other agents

	File    string          // the workspace's own settings
	Ignored []string        // those of its keys that wait for "tenon trust"
	Choices choices.Choices // what the user has granted, trusted and picked here
	// Identity has the names under which those and the notes are stored.
	Identity project.Project

	content   []byte // of File
	written   file   // all that File says
	accepted  file   // what of that is in force
	inherited []inheritedRules
	flags     Flags
}

// For reads the workspace's own file, and what the user has chosen in the workspace.
// The rules that ask or deny also come from the further roots in dirs, and from the
// folders above in each one's repository.
func (s *Settings) For(workspace string, dirs ...string) (*Project, error) {
	p := &Project{File: projectFile(workspace), Identity: s.Projects().Find(workspace), flags: s.Flags}
	p.Workspace = workspace
	p.Choices = s.Choices().Read(p.Identity)
	if err := s.readProjectFile(p); err != nil {
		return nil, err
	}
	s.mergeInto(p, workspace)
	if err := s.checkSandbox(p); err != nil {
		return nil, err
	}
	if err := s.confine(p, workspace, dirs); err != nil {
		return nil, err
	}
	if err := s.collectRules(p, workspace, dirs); err != nil {
		return nil, err
	}
	if err := s.addForeign(p, workspace); err != nil {
		return nil, err
	}
	return p, nil
}

// Bare is the user's own settings in a workspace for which For fails. It has no rules, so it must run no turn.
func (s *Settings) Bare(workspace string) *Project {
	p := &Project{Workspace: workspace, flags: s.Flags}
	s.mergeInto(p, workspace)
	return p
}

func projectFile(dir string) string { return filepath.Join(dir, ".tenon", "config.toml") }

// readProjectFile reads p.File, and accepts as much of it as its trust allows.
func (s *Settings) readProjectFile(p *Project) (err error) {
	if p.File == s.UserFile() { // as it is if the workspace holds TENON_HOME
		return nil
	}
	p.written, p.content, err = readFile(p.File)
	if err != nil || len(p.content) == 0 {
		return err
	}
	if !p.Choices.Trusts(p.Content()) {
		p.accepted, p.Ignored = p.written.tighten(s.user)
		return nil
	}
	p.accepted = p.written
	return s.CheckTrustable(p)
}

// mergeInto gives p all but its rules.
func (s *Settings) mergeInto(p *Project, workspace string) {
	p.file = merge(s.fromFlags(), s.fromEnv(), p.accepted, s.user, defaultFile())
	// A flag or a variable picks a model, and leaves the chain of the files as it is.
	p.Chain = p.accepted.chain()
	if p.Chain == nil {
		p.Chain = s.user.chain()
	}
	p.Model = cmp.Or(s.Model, s.envModel)
	if p.Model == "" && len(p.Chain) > 0 {
		p.Model = p.Chain[0]
	}
	p.Sandbox = p.file.Sandbox.options(workspace, s.Home)
	// Where both files have a hook of one name both run, the user's first. So a project
	// can neither replace a guard nor get ahead of it.
	p.Hooks = append(s.user.hooks(s.UserFile()), p.accepted.hooks(p.File)...)
}

// Content is the workspace's own file as For read it. Trust is given to a content, not to a path.
func (p *Project) Content() string { return string(p.content) }

// Configured is what the settings say of "mode", "model" or "effort".
func (p *Project) Configured(option string) string {
	switch option {
	case "mode":
		return p.Mode
	case "model":
		return p.Model
	default:
		return p.Effort
	}
}

// Picked is Configured, or else what the user has picked in an editor since. A flag comes before both.
func (p *Project) Picked(option string) string {
	value := p.Configured(option)
	byFlag := option == "mode" && p.flags.Mode != "" || option == "model" && p.flags.Model != ""
	if pick, ok := p.Choices.Picks[option]; ok && !byFlag && pick.Over == value {
		return pick.Value
	}
	return value
}
