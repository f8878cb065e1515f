package permissions

import (
	"fmt"
	"slices"
)

// Mode is how much runs without a question.
type Mode string

// The modes, from the strictest.
const (
	ModePlan     Mode = "plan"
	ModeAsk      Mode = "ask"
	ModeAutoEdit Mode = "auto-edit"
	ModeAuto     Mode = "auto"
)

// ModeChoice is a mode as a front end offers it.
type ModeChoice struct {
	Mode         Mode
	Title, About string
}

// Modes lists the modes, from the strictest.
func Modes() []ModeChoice {
	return []ModeChoice{
		{ModePlan, "Plan", "Reads and proposes; changes nothing"},
		{ModeAsk, "Ask", "Asks before each change"},
		{ModeAutoEdit, "Auto-edit", "Edits the workspace unasked; asks before commands"},
		{ModeAuto, "Auto", "Also runs commands unasked, where there is a sandbox"},
	}
}

// rank is -1 for an unknown mode, which makes that stricter than any other.
func (m Mode) rank() int {
	return slices.IndexFunc(Modes(), func(c ModeChoice) bool { return c.Mode == m })
}

// Stricter reports whether m lets less run than other does.
func (m Mode) Stricter(other Mode) bool { return m.rank() < other.rank() }

// ParseMode checks the name of a mode.
func ParseMode(name string) (Mode, error) {
	if Mode(name).rank() < 0 {
		return "", fmt.Errorf("there is no mode %.80q; use plan, ask, auto-edit or auto", name)
	}
	return Mode(name), nil
}

// Policy is all that a decision depends on besides the action. A rule in Deny
// beats one in Ask, which beats any grant and any mode.
type Policy struct {
	Mode  Mode
	Allow []Grant
	Ask   []Rule
	Deny  []Rule
	// Root and Home are what a rule's relative paths and its "~" start at, with links resolved.
	Root, Home string
	// Unattended says that nobody can answer, so what would ask is denied.
	Unattended bool
	// Confined says that a path outside the workspace is denied, whatever a rule or an answer would allow.
	Confined bool
	// NoCheckpoints says that what a command changes could not be undone, so auto mode asks before it.
	NoCheckpoints bool

	linked map[Rule]string // see Following
}

// Closes reports whether a rule makes reading a path ask, or denies it. A search
// and a sandbox must then leave the path out, as they do a secret one.
func (p Policy) Closes(path string) bool { return p.restricts(path, Read) }

// Freezes reports whether a rule makes changing a path ask, or denies it. A sandbox must then keep it read-only.
func (p Policy) Freezes(path string) bool { return p.restricts(path, Write) }

// restricts reports whether a rule that asks or denies covers the path at this risk, for whichever tool.
func (p Policy) restricts(path string, risk Risk) bool {
	matches := func(r Rule) bool { return r.risk.level() <= risk.level() && r.restrictsPath(p, path) }
	return slices.ContainsFunc(p.Deny, matches) || slices.ContainsFunc(p.Ask, matches)
}

// withGrants returns a copy of the policy that also has these grants.
func (p Policy) withGrants(grants ...Grant) Policy {
	p.Allow = slices.Concat(p.Allow, grants)
	return p
}

func (p Policy) grantsPath(a Action, path Path) bool {
	return slices.ContainsFunc(p.Allow, func(g Grant) bool { return g.allowsPath(p, a, path) })
}

// grantsToolOf reports whether a grant allows every call of the tool whose work an action does at a path.
func (p Policy) grantsToolOf(a Action, path Path) bool {
	return slices.ContainsFunc(p.Allow, func(g Grant) bool { return g.pattern == "" && g.reachesAs(a, path) })
}

// grantFor finds the first grant that allows a part of a command.
func (p Policy) grantFor(tool string, part Part) (Grant, bool) {
	for _, g := range p.Allow {
		if g.allowsPart(tool, part) {
			return g, true
		}
	}
	return Grant{}, false
}
