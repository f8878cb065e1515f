package settings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/bridge/internal/smallfile"
	"github.com/tenon/tenon/internal/claude"
	"github.com/tenon/tenon/permissions/jail"
)

// addClaudeRules adds the rules that ask or deny from Claude Code's settings: the user's, and
// those in each of the folders. They can only tighten, so they need no trust.
func (s *Settings) addClaudeRules(p *Project, folders []string) error {
	own := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(s.Home, ".claude"))
	for _, folder := range folders {
		dir := filepath.Join(folder, ".claude")
		if dir == own {
			continue
		}
		base, _ := jail.Canonical(folder) // one that is gone has no settings
		if err := p.addClaudeFiles(dir, ".", base); err != nil {
			return err
		}
	}
	if !filepath.IsAbs(own) {
		return nil
	}
	// The user's relative paths start at whatever workspace is open.
	return p.addClaudeFiles(own, filepath.ToSlash(own), "")
}

func (p *Project) addClaudeFiles(dir, anchor, base string) error {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		path := filepath.Join(dir, name)
		content, err := smallfile.Read(path)
		if err != nil {
			return err
		}
		var rules file
		rules.Ask, rules.Deny, err = claude.Restrictions(content, anchor)
		if err == nil {
			err = p.addRules(rules, path, base)
		}
		if err != nil {
			return fmt.Errorf("%s: %w; mend it, since tenon keeps to its ask and deny rules", path, err)
		}
		p.inherited = append(p.inherited, inheritedRules{path: path, rules: rules})
	}
	return nil
}
