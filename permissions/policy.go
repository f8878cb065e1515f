package permissions

import (
	"fmt"
	"slices"
	"strings"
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

// ParseMode checks the name of a mode.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(name); slices.Contains([]Mode{ModePlan, ModeAsk, ModeAutoEdit, ModeAuto}, mode) {
		return mode, nil
	}
	return "", fmt.Errorf("there is no mode %q; use plan, ask, auto-edit or auto", name)
}

// Rule lets one tool run unasked inside the workspace. Its fields are private
// so that no rule for a destructive action can be made.
type Rule struct {
	write bool
	tool  string
}

// ParseRule reads a rule written as RISK:TOOL.
func ParseRule(text string) (Rule, error) {
	risk, tool, _ := strings.Cut(text, ":")
	switch {
	case Risk(risk) == Destructive:
		return Rule{}, fmt.Errorf("rule %q: a destructive call cannot be allowed ahead; remove the rule and answer when asked", text)
	case tool == "" || Risk(risk) != Read && Risk(risk) != Write:
		return Rule{}, fmt.Errorf("rule %q: write it as read:TOOL or write:TOOL, such as write:edit_file", text)
	}
	return Rule{write: Risk(risk) == Write, tool: tool}, nil
}

func (r Rule) String() string {
	if r.write {
		return "write:" + r.tool
	}
	return "read:" + r.tool
}

// Tool is the name of the tool that the rule is about.
func (r Rule) Tool() string { return r.tool }

// Policy is all that a decision depends on besides the action.
type Policy struct {
	Mode  Mode
	Allow []Rule
	// Unattended says that nobody can answer, so what would ask is denied.
	Unattended bool
}
