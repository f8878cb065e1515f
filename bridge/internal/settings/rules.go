package settings

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// FromAnswers is the source of the rules that "always" made.
const FromAnswers = "answered"

// Rule is a rule with what it does and where it is from.
type Rule struct{ Effect, Rule, Source string }

// inheritedRules are those that a workspace takes from a file other than its own and the user's.
type inheritedRules struct {
	path    string
	rules   file
	content []byte
}

// collectRules gives p the rules of every source.
func (s *Settings) collectRules(p *Project, workspace string, dirs []string) error {
	sources := []struct {
		name  string
		rules file
	}{
		{"--allow", file{Allow: s.Allow}},
		{FromAnswers, file{Allow: p.Choices.Allow}},
		{p.File, p.accepted},
		{s.UserFile(), s.user},
	}
	for _, source := range sources {
		if err := p.addRules(source.rules, source.name, ""); err != nil {
			return err
		}
	}
	parents := parentConfigDirs(workspace, dirs)
	for _, dir := range parents {
		if err := s.inheritRules(p, dir); err != nil {
			return err
		}
	}
	return s.addClaudeRules(p, append([]string{workspace}, parents...))
}

// inheritRules adds the rules of another folder's file that ask or deny. They can only tighten, so they need no trust.
func (s *Settings) inheritRules(p *Project, dir string) error {
	path := projectFile(dir)
	other, content, err := readFile(path)
	if err != nil {
		return err
	}
	rules := file{Ask: other.Ask, Deny: other.Deny}
	base, _ := jail.Canonical(dir) // one that is gone has no rules
	if err := p.addRules(rules, path, base); err != nil {
		return err
	}
	if path != s.UserFile() {
		p.inherited = append(p.inherited, inheritedRules{path, rules, content})
	}
	return nil
}

// parentConfigDirs lists the other folders whose rules hold in a workspace, each once. A root
// that is reached through a link has two sets of folders above it, and both count.
func parentConfigDirs(workspace string, dirs []string) []string {
	resolve := func(dir string) string {
		resolved, _ := jail.Canonical(dir) // one that is gone stands for itself
		return cmp.Or(resolved, dir)
	}
	all := slices.Clone(dirs)
	for _, root := range append([]string{workspace}, dirs...) {
		all = append(all, jail.Above(root)...)
		if resolved := resolve(root); resolved != root {
			all = append(all, jail.Above(resolved)...)
		}
	}
	var unique []string
	seen := map[string]bool{}
	for _, dir := range all {
		if resolved := resolve(dir); !seen[resolved] {
			seen[resolved] = true
			unique = append(unique, dir)
		}
	}
	return unique
}

// addRules adds a file's rules. Its relative paths start at base, or at the workspace if that is empty.
func (p *Project) addRules(f file, source, base string) error {
	for _, text := range f.Allow {
		grant, err := permissions.ParseGrant(text)
		if err != nil {
			return err
		}
		p.Policy.Allow = append(p.Policy.Allow, grant)
		p.Rules = append(p.Rules, Rule{"allow", grant.String(), source})
	}
	restrict := func(effect string, texts []string, rules *[]permissions.Rule) error {
		for _, text := range texts {
			rule, err := permissions.ParseRule(text)
			if err != nil {
				return err
			}
			*rules = append(*rules, rule.In(base))
			p.Rules = append(p.Rules, Rule{effect, rule.String(), source})
		}
		return nil
	}
	if err := restrict("ask", f.Ask, &p.Policy.Ask); err != nil {
		return err
	}
	return restrict("deny", f.Deny, &p.Policy.Deny)
}
