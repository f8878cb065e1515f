package foreign

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/claude"
	"github.com/tenon/tenon/internal/setup"
)

var claudeSettingsFiles = []string{"settings.json", "settings.local.json"}

// claudeSettings is a settings.json. Its rules that ask or deny need no trust, and are not read here.
type claudeSettings struct {
	Permissions            struct{ Allow []string }
	Sandbox                struct{ Enabled bool }
	Hooks                  map[string]json.RawMessage
	EnabledPlugins         map[string]any
	DisabledMcpjsonServers []string

	path, hash string
	others     []string // the keys that tenon has no use for
}

// understood is the keys that are used, or that have an item of their own.
var understood = []string{
	"$schema", "hooks", "enabledPlugins", "disabledMcpjsonServers",
	"permissions", "permissions.allow", "permissions.ask", "permissions.deny",
}

func (s *claudeSettings) UnmarshalJSON(content []byte) error {
	type plain claudeSettings
	if err := json.Unmarshal(content, (*plain)(s)); err != nil {
		return err
	}
	s.others = otherKeys(content, "permissions", understood)
	return nil
}

func (r *reader) loadClaudeSettings(dir string) (files []claudeSettings) {
	for _, name := range claudeSettingsFiles {
		s := claudeSettings{path: filepath.Join(dir, name)}
		s.hash = r.load("settings", filepath.Dir(dir), filepath.Join(filepath.Base(dir), name), &s)
		if s.hash != "" {
			r.nameUnused(s)
			files = append(files, s)
		}
	}
	return files
}

func (r *reader) readClaudeSettings(dir string) {
	files := r.loadClaudeSettings(dir)
	sandboxed := slices.ContainsFunc(files, func(s claudeSettings) bool { return s.Sandbox.Enabled })
	for _, s := range files {
		r.disabled = append(r.disabled, s.DisabledMcpjsonServers...)
		switch {
		case len(s.Permissions.Allow) == 0:
		case dir == filepath.Join(r.workspace, ".claude"):
			r.addRules(s, sandboxed)
		default:
			r.miss("rule", s.path, "its allow rules hold only for a session in %s", filepath.Dir(dir))
		}
	}
}

func (r *reader) addRules(s claudeSettings, sandboxed bool) {
	rules := Rules{Path: s.path}
	left := 0
	for _, rule := range s.Permissions.Allow {
		g := claude.Allowance(rule, sandboxed)
		if len(g.Rules) > 0 {
			rules.Grants = append(rules.Grants, g)
			continue
		}
		r.leave("rule", s.path, "%.200q: %s", rule, g.Note)
		if !g.Needless {
			left++
		}
	}
	if left > 0 {
		r.miss("rule", s.path, "tenon has no rule as narrow as %d of its allow rules, so those calls ask", left)
	}
	if len(rules.Grants) > 0 {
		// The file beside it has a say in the rules, so its content alone does not fix them.
		rules.Digest = digest(append([]string{s.hash, "rules"}, rules.Allow()...)...)
		r.Rules = append(r.Rules, rules)
	}
}

func (r *reader) nameUnused(s claudeSettings) {
	list := func(names []string) string { return strings.Join(names, ", ") }
	if len(s.Hooks) > 0 {
		r.miss("hook", s.path, "its hooks (%.200s) do not run; %s", list(slices.Sorted(maps.Keys(s.Hooks))), portHooks)
	}
	maps.DeleteFunc(s.EnabledPlugins, func(_ string, enabled any) bool { return enabled == false })
	if len(s.EnabledPlugins) > 0 {
		r.miss("plugin", s.path, "its plugins (%.200s) are not loaded; copy the skills and servers that you need of them",
			list(slices.Sorted(maps.Keys(s.EnabledPlugins))))
	}
	if len(s.others) > 0 {
		r.leave("settings", s.path, "these keys are for Claude Code alone: %.400s", list(s.others))
	}
}

// LeftOfUser lists what is not used of the user's own settings for Claude Code.
func LeftOfUser(home string) []setup.Item {
	dir := setup.UserDir(home, ".claude")
	if dir == "" {
		return nil
	}
	r := &reader{workspace: home}
	for _, s := range r.loadClaudeSettings(dir) {
		if len(s.Permissions.Allow) > 0 {
			r.leave("rule", s.path, "your own allow rules are not read; put those that you want in tenon's config.toml")
		}
	}
	return r.Left
}
