package permissions

import "fmt"

// Verdict is what the gate lets an action do.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Decision is a verdict with its reason, in words for the user and the model.
type Decision struct {
	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// Decide judges an action.
func Decide(p Policy, a Action) Decision {
	d, rule := decide(p, a)
	if d.Verdict != Ask || !p.Unattended {
		return d
	}
	if rule == "" {
		return Decision{Deny, d.Reason + ", and nobody is here to approve it"}
	}
	return Decision{Deny, fmt.Sprintf("%s, and nobody is here to approve it; to allow it, add --allow %s", d.Reason, rule)}
}

// decide also returns the rule that would turn its question into a run, if one can.
func decide(p Policy, a Action) (d Decision, rule string) {
	if p.Mode == ModePlan && a.Risk != Read {
		return Decision{Deny, "plan mode changes nothing; describe the change, or ask the user to switch mode"}, ""
	}
	if a.Risk != Read && a.Risk != Write {
		return Decision{Ask, "it can destroy work"}, ""
	}
	for _, path := range a.Paths {
		if concern := path.concern(a.Risk); concern != "" {
			return Decision{Ask, path.Name + " " + concern}, ""
		}
	}
	if a.Risk == Read {
		return Decision{Allow, "it only reads"}, ""
	}
	needed := Rule{write: true, tool: a.Tool}
	for _, r := range p.Allow {
		if r == needed {
			return Decision{Allow, "the rule " + r.String() + " allows it"}, ""
		}
	}
	switch {
	case a.Command != "":
		return Decision{Ask, "it runs a command"}, needed.String()
	case !a.editsFiles():
		return Decision{Ask, "it acts outside tenon"}, needed.String()
	case p.Mode == ModeAutoEdit || p.Mode == ModeAuto:
		return Decision{Allow, string(p.Mode) + " mode allows edits in the workspace"}, ""
	}
	return Decision{Ask, "it changes a file"}, needed.String()
}

// concern says why touching the path needs a question of its own.
func (p Path) concern(risk Risk) string {
	switch {
	case p.Zone == Workspace, risk == Read && (p.Zone == Library || p.Zone == Startup):
		return ""
	case p.Zone == Secret:
		return "may hold secrets"
	case p.Zone == Startup:
		return "can make code run later"
	}
	return "is outside the workspace"
}
