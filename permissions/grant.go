package permissions

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Grant is a rule that allows calls of its risk or less. The type can hold only
// Read or Write, so nothing destructive can be allowed ahead.
type Grant struct {
	write   bool
	tool    string
	pattern string
}

// ParseGrant reads a rule that allows.
func ParseGrant(text string) (Grant, error) {
	r, err := ParseRule(text)
	switch {
	case err != nil:
		return Grant{}, err
	case r.risk == Destructive:
		return Grant{}, ruleError(text,
			"a destructive call cannot be allowed ahead; remove the rule and answer when asked")
	case r.hasTextPattern():
		return Grant{}, ruleError(text,
			"like: and name: are only for rules that ask or deny; give a command's first words, or no pattern")
	}
	return Grant{write: r.risk == Write, tool: r.tool, pattern: r.pattern}, nil
}

func (g Grant) rule() Rule {
	if g.write {
		return Rule{risk: Write, tool: g.tool, pattern: g.pattern}
	}
	return Rule{risk: Read, tool: g.tool, pattern: g.pattern}
}

func (g Grant) String() string { return g.rule().String() }

// subject says in a few words what the grant allows.
func (g Grant) subject() string {
	folder, isFolder := strings.CutSuffix(strings.ReplaceAll(SlashGlob(g.pattern), `\`, ""), "/**")
	switch {
	case g.pattern == "":
		return g.tool
	case g.tool == commandTool && !g.rule().namesHost():
		return "“" + g.pattern + " …”"
	case isFolder && g.write:
		return "changes in " + folder
	case isFolder:
		return "reading in " + folder
	}
	return strings.TrimPrefix(g.pattern, hostPrefix)
}

// Reaches reports whether the grant can allow any call of a tool at a risk.
func (g Grant) Reaches(tool string, risk Risk) bool {
	return (risk == Read || risk == Write && g.write) && g.rule().matchesTool(tool)
}

// reachesAs is Reaches for the tool whose work an action does at a path.
func (g Grant) reachesAs(a Action, target Path) bool {
	return target.As != "" && g.Reaches(target.As, a.riskTo(target))
}

// allowsPart reports whether the grant allows one part of a command. A pattern must be the part's first words,
// and counts only where the words show all that the part does.
func (g Grant) allowsPart(tool string, part Part) bool {
	switch {
	case part.Opaque || !g.Reaches(tool, part.Risk):
		return false
	case g.pattern == "":
		return true
	case g.tool != commandTool || g.rule().namesHost() || part.Prefix <= 0 || part.Wide:
		return false
	}
	want, form := g.rule().words()
	switch {
	case form != "" && part.Indirect:
		return false
	case form == exactPrefix:
		return slices.Equal(want, part.Words)
	}
	return len(want) <= len(part.Words) && slices.Equal(want, part.Words[:len(want)])
}

// allowsPath reports whether the grant has a glob that allows one of an action's paths.
func (g Grant) allowsPath(p Policy, a Action, target Path) bool {
	reaches := g.Reaches(a.Tool, a.riskTo(target)) || g.reachesAs(a, target)
	if !reaches || !g.matchesPath(p, target.Name) {
		return false
	}
	if target.Zone != Secret {
		return true
	}
	// Opening a folder must not open the secrets in it, so the glob has to name the file itself.
	fileGlob := path.Base(SlashGlob(g.pattern))
	onlyStars := strings.Trim(fileGlob, "*") == ""
	return !onlyStars && doublestar.MatchUnvalidated(fileGlob, filepath.Base(target.Name))
}
