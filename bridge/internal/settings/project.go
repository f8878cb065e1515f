package settings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/sandbox"
)

const defaultRetries = 4

// FromAnswers is the source of the rules that "always" made.
const FromAnswers = "answered"

// Project is the settings as they hold in one workspace.
type Project struct {
	Model, Mode, Effort string
	Chain               []string // of models to fall back along
	MaxSteps, Retries   int
	Servers             map[string]MCPServer
	Sandbox             sandbox.Options
	Policy              permissions.Policy
	Rules               []Sourced // those of Policy

	File    string   // the workspace's own settings
	Ignored []string // those of its keys that wait for "tenon trust"
	content []byte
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
	own, content, err := readFile(p.File)
	if err != nil {
		return nil, err
	}
	if p.File == s.userFile() { // the workspace holds TENON_HOME
		own, content = file{}, nil
	}
	if p.content = content; p.memory.Trusted != digest(content) {
		p.Ignored = own.tighten(s.user)
	}
	if len(own.Providers)+len(own.Models) > 0 {
		return nil, fmt.Errorf("%s: providers and models hold for every project; move them to %s", p.File, s.userFile())
	}
	user := s.user
	if p.Chain = own.chain(); p.Chain == nil {
		p.Chain = user.chain()
	}
	p.Model, p.Retries = cmp.Or(s.Model, s.envModel, append(p.Chain, "")[0]), *cmp.Or(own.Retries, user.Retries, new(defaultRetries))
	p.Mode = cmp.Or(s.Mode, own.Mode, user.Mode, string(permissions.ModeAsk))
	p.Effort, p.MaxSteps = cmp.Or(own.Effort, user.Effort), cmp.Or(s.MaxSteps, own.MaxSteps, user.MaxSteps)
	p.Servers = map[string]MCPServer{}
	maps.Copy(p.Servers, user.Servers)
	maps.Copy(p.Servers, own.Servers)
	network := cmp.Or(own.Sandbox.Network, user.Sandbox.Network, new(false))
	p.Sandbox = sandbox.Options{
		Kind: cmp.Or(own.Sandbox.Kind, user.Sandbox.Kind), Image: cmp.Or(own.Sandbox.Image, user.Sandbox.Image), Network: *network,
		Readable: s.absolute(workspace, user.Sandbox.Read, own.Sandbox.Read), Writable: s.absolute(workspace, user.Sandbox.Write, own.Sandbox.Write),
		MemoryMB: cmp.Or(own.Sandbox.MemoryMB, user.Sandbox.MemoryMB),
	}
	if err := p.Sandbox.Check(); err != nil {
		return nil, err
	}
	for _, from := range []struct {
		source string
		file   file
	}{{"--allow", file{Allow: s.Allow}}, {FromAnswers, file{Allow: p.memory.Allow}}, {p.File, own}, {s.userFile(), user}} {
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

func (s *Settings) absolute(workspace string, lists ...[]string) (paths []string) {
	for _, path := range slices.Concat(lists...) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(s.Home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(workspace, path)
		}
		paths = append(paths, path)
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
	if permissions.Mode(f.Mode).Stricter(permissions.Mode(cmp.Or(user.Mode, string(permissions.ModeAsk)))) {
		kept.Mode = f.Mode
	}
	if f.MaxSteps <= cmp.Or(user.MaxSteps, event.DefaultSteps) {
		kept.MaxSteps = f.MaxSteps
	}
	if network := f.Sandbox.Network; network != nil && !*network {
		kept.Sandbox.Network = network
	}
	if user.Sandbox.MemoryMB == 0 || f.Sandbox.MemoryMB <= user.Sandbox.MemoryMB {
		kept.Sandbox.MemoryMB = f.Sandbox.MemoryMB
	}
	for key, dropped := range map[string]bool{
		"model": f.Model != nil, "providers": len(f.Providers) > 0, "models": len(f.Models) > 0, "retries": f.Retries != nil,
		"effort": f.Effort != "", "allow": len(f.Allow) > 0, "mcp_servers": len(f.Servers) > 0, "max_steps": f.MaxSteps != kept.MaxSteps,
		"mode":    f.Mode != kept.Mode && f.Mode != cmp.Or(user.Mode, string(permissions.ModeAsk)),
		"sandbox": f.Sandbox.Kind+f.Sandbox.Image != "" || len(f.Sandbox.Read)+len(f.Sandbox.Write) > 0 || f.Sandbox.Network != kept.Sandbox.Network || f.Sandbox.MemoryMB != kept.Sandbox.MemoryMB,
	} {
		if dropped {
			ignored = append(ignored, key)
		}
	}
	*f = kept
	slices.Sort(ignored)
	return ignored
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Content is the workspace's own file as For read it, which is what Trust would trust.
func (p *Project) Content() string { return string(p.content) }

// Trust lets the workspace's own file do all that the user's can, for as long as
// it has the content that p has. With no project it takes the trust back.
func (s *Settings) Trust(workspace string, p *Project) error {
	return s.amend(workspace, func(m *memory) {
		if m.Trusted = ""; p != nil {
			m.Trusted = digest(p.content)
		}
	})
}
