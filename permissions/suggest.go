package permissions

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

// suggestGrants finds the narrowest grants that would let the action run. It tries them with decide, so it never
// offers an "always" after which the question would come again: then it returns nil.
func (p Policy) suggestGrants(a Action) []string {
	var grants []Grant
	add := func(risk Risk, tool, pattern string) {
		// The grant is stored as text, so it must be one that can be read back.
		g, err := ParseGrant(Rule{risk: risk, tool: tool, pattern: pattern}.String())
		if err == nil && !slices.Contains(grants, g) && !slices.Contains(p.Allow, g) {
			grants = append(grants, g)
		}
	}
	for _, path := range a.Paths {
		dir := path.Name
		if !path.Folder {
			dir = filepath.Dir(dir)
		}
		// The home folder and those above it are too much to open with one answer.
		tooWide := subtree.Holds([]string{dir}, p.Home) || filepath.Dir(dir) == dir
		if risk := a.riskTo(path); path.concern(risk) != "" && !tooWide {
			add(risk, "*", EscapeGlob(filepath.ToSlash(dir))+"/**")
		}
	}
	// A part that reads needs a grant only if the whole command reads and there is no sandbox to run it in.
	// One that reads GitHub always does: see Part.GitHub.
	readsUnconfined := a.Sandbox == "" && a.risk() == Read
	for _, part := range a.Parts {
		_, granted := p.grantFor(a.Tool, part)
		if part.Prefix > 0 && !granted && (part.Risk != Read || part.GitHub || readsUnconfined) {
			add(part.Risk, a.Tool, strings.Join(part.Words[:part.Prefix], " "))
		}
	}
	if a.Host != "" {
		add(a.Risk, a.Tool, hostPrefix+a.Host)
	} else if a.Command == "" && !p.withGrants(grants...).allows(a) {
		add(a.Risk, EscapeGlob(a.Tool), "")
	}
	if !p.withGrants(grants...).allows(a) {
		return nil
	}
	var texts []string
	for _, g := range grants {
		texts = append(texts, g.String())
	}
	return texts
}

func (p Policy) allows(a Action) bool { return decide(p, a).Verdict == Allow }

// allowFlagsHint names the flags that would let the action run unattended, or is "" if none would.
func (p Policy) allowFlagsHint(a Action, grants []string) string {
	// A grant for every command is too wide to offer as "always", but a user may want it for one run.
	everyCommand := Grant{write: true, tool: a.Tool}
	if len(grants) == 0 && a.Command != "" && p.withGrants(everyCommand).allows(a) {
		grants = []string{everyCommand.String()}
	}
	if len(grants) == 0 {
		return ""
	}
	hint := "; to allow it, add"
	for _, grant := range grants {
		if strings.Contains(grant, "(") { // which a shell would take for its own
			grant = "'" + strings.ReplaceAll(grant, "'", `'\''`) + "'"
		}
		hint += " --allow " + grant
	}
	return hint
}
