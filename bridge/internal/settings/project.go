package settings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/sandbox"
)

// FromAnswers is the source of the rules that "always" made.
const FromAnswers = "answered"

// Project is the settings as they hold in one workspace.
type Project struct {
	Model, Mode, Effort string
	Chain               []string // of models to fall back along
	MaxSteps, Retries   int
	AgentSteps          int
	EntropyGate         *bool // nil where calibration decides
	Servers             map[string]MCPServer
	Tools               map[string]Tool
	LanguageServers     map[string]LanguageServer
	Web                 Web
	Notes               Notes
	Sandbox             sandbox.Options
	Policy              permissions.Policy
	Rules               []Sourced // those of Policy

	File    string   // the workspace's own settings
	Ignored []string // those of its keys that wait for "tenon trust"
	content []byte
	whole   file // as it is written
	own     file // what of that is in force
	memory  memory
	given   Flags
}

// Sourced is a rule with what it does and where it is from.
type Sourced struct{ Effect, Rule, Source string }

// For reads the workspace's own file, and what is remembered of the workspace.
// The rules that ask or deny also come from the further roots in dirs, and from the
// folders above in each one's repository.
func (s *Settings) For(workspace string, dirs ...string) (*Project, error) {
	p := &Project{File: filepath.Join(workspace, ".tenon", "config.toml"), memory: s.recall(workspace), given: s.Flags}
	var err error
	if p.File != s.UserFile() { // as it is if the workspace holds TENON_HOME
		if p.whole, p.content, err = readFile(p.File); err != nil {
			return nil, err
		}
	}
	if p.own = p.whole; p.memory.Trusted != digest(p.content) {
		p.Ignored = p.own.tighten(s.user)
	} else if err := s.checkTrusted(p); err != nil {
		return nil, err
	}
	if s.settle(p, workspace); p.Sandbox.Check() != nil {
		k, path, content := key{"sandbox", "kind"}, p.File, p.content
		if p.own.Sandbox.Kind == "" {
			path, content = s.UserFile(), s.content
		}
		return nil, locate(path, content, []mistake{{k, p.Sandbox.Check()}})
	}
	if err := s.confine(p, append([]string{workspace}, dirs...)...); err != nil {
		return nil, err
	}
	for _, from := range []struct {
		source string
		file   file
	}{{"--allow", file{Allow: s.Allow}}, {FromAnswers, file{Allow: p.memory.Allow}}, {p.File, p.own}, {s.UserFile(), s.user}} {
		if err := from.file.addRules(p, from.source, ""); err != nil {
			return nil, err
		}
	}
	others := slices.Clone(dirs)
	for _, root := range append([]string{workspace}, dirs...) {
		others = append(others, jail.Above(root)...)
	}
	for _, dir := range slices.Compact(others) {
		path := filepath.Join(dir, ".tenon", "config.toml")
		other, _, err := readFile(path)
		if resolved, _ := filepath.EvalSymlinks(dir); err == nil {
			err = file{Ask: other.Ask, Deny: other.Deny}.addRules(p, path, resolved)
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// settle gives p all but its rules.
func (s *Settings) settle(p *Project, workspace string) {
	all := merge(s.flagged(), s.fromEnv(), p.own, s.user, defaults())
	if p.Chain = p.own.chain(); p.Chain == nil {
		p.Chain = s.user.chain()
	}
	p.Model = cmp.Or(s.Model, s.envModel, append(p.Chain, "")[0])
	p.Mode, p.Effort, p.MaxSteps, p.Retries, p.Servers = all.Mode, all.Effort, all.MaxSteps, *all.Retries, all.Servers
	p.Tools, p.Web, p.AgentSteps = all.Tools, all.Web, all.AgentSteps
	p.LanguageServers = all.LanguageServers
	p.Notes = all.Notes
	p.EntropyGate = all.EntropyGate
	p.Sandbox = sandbox.Options{
		Kind: all.Sandbox.Kind, Image: all.Sandbox.Image, Network: *all.Sandbox.Network, MemoryMB: all.Sandbox.MemoryMB,
		Readable: s.absolute(workspace, all.Sandbox.Read), Writable: s.absolute(workspace, all.Sandbox.Write),
	}
}

// Bare is the user's own settings in a workspace for which For fails. It has no rules, so it must run no turn.
func (s *Settings) Bare(workspace string) *Project {
	p := &Project{given: s.Flags}
	s.settle(p, workspace)
	return p
}

// checkTrusted refuses the keys that not even trust lets a project have.
func (s *Settings) checkTrusted(p *Project) error {
	var mistakes []mistake
	used := map[string]bool{}
	for _, l := range p.whole.leaves() {
		if l.key.String() != "web.allow_private" {
			used[l.key[0]] = true
		}
	}
	for _, table := range []struct{ name, words string }{
		{"providers", "providers"}, {"models", "models"}, {"web", "the web settings other than allow_private"}, {"webhooks", "webhooks"},
	} {
		if used[table.name] {
			mistakes = append(mistakes, mistake{key{table.name}, fmt.Errorf("%s hold for every project; move them to %s", table.words, s.UserFile())})
		}
	}
	return locate(p.File, p.content, mistakes)
}

func (s *Settings) absolute(workspace string, list []string) (paths []string) {
	for _, path := range list {
		paths = append(paths, Locate(path, workspace, s.Home))
	}
	return paths
}

func (f file) addRules(p *Project, source, base string) error {
	for _, text := range f.Allow {
		grant, err := permissions.ParseGrant(text)
		if err != nil {
			return err
		}
		p.Policy.Allow, p.Rules = append(p.Policy.Allow, grant), append(p.Rules, Sourced{"allow", grant.String(), source})
	}
	for i, text := range slices.Concat(f.Ask, f.Deny) {
		rule, err := permissions.ParseRule(text)
		if err != nil {
			return err
		}
		effect, list := "deny", &p.Policy.Deny
		if i < len(f.Ask) {
			effect, list = "ask", &p.Policy.Ask
		}
		*list, p.Rules = append(*list, rule.In(base)), append(p.Rules, Sourced{effect, rule.String(), source})
	}
	return nil
}

// tighten keeps only what is stricter than the user's own settings, and names
// the rest. It starts from nothing, so a key that it does not know is dropped.
func (f *file) tighten(user file) (ignored []string) {
	kept := file{Ask: f.Ask, Deny: f.Deny}
	if usual := cmp.Or(user.Mode, string(permissions.ModeAsk)); f.Mode == usual || permissions.Mode(f.Mode).Stricter(permissions.Mode(usual)) {
		kept.Mode = f.Mode
	}
	if f.MaxSteps <= cmp.Or(user.MaxSteps, event.DefaultSteps) {
		kept.MaxSteps = f.MaxSteps
	}
	if f.AgentSteps <= cmp.Or(user.AgentSteps, event.DefaultAgentSteps) {
		kept.AgentSteps = f.AgentSteps
	}
	if network := f.Sandbox.Network; network != nil && !*network {
		kept.Sandbox.Network = network
	}
	if user.Sandbox.MemoryMB == 0 || f.Sandbox.MemoryMB <= user.Sandbox.MemoryMB {
		kept.Sandbox.MemoryMB = f.Sandbox.MemoryMB
	}
	kept.Notes = f.Notes.tightened()
	kept.Tools = map[string]Tool{}
	for name, t := range f.Tools {
		if t.Off {
			kept.Tools[name] = Tool{Off: true}
		}
	}
	kept.LanguageServers = switchedOff(f.LanguageServers)
	keys := kept.keys()
	for _, l := range f.leaves() {
		if !keys[l.key.String()] {
			ignored = append(ignored, l.key[0])
		}
	}
	*f = kept
	slices.Sort(ignored)
	return slices.Compact(ignored)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Content is the workspace's own file as For read it, which is what Trust would trust.
func (p *Project) Content() string { return string(p.content) }

// Trust lets the workspace's own file do all that the user's can, for as long as
// it has the content that p has. With no project it takes the trust back.
func (s *Settings) Trust(workspace string, p *Project) error {
	if p != nil {
		if err := s.checkTrusted(p); err != nil {
			return err
		}
	}
	return s.amend(workspace, func(m *memory) {
		if m.Trusted = ""; p != nil {
			m.Trusted = digest(p.content)
		}
	})
}
