package display

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/permissions"
)

// Question is how a question is put, in every front end.
type Question struct {
	Reasons []string // why the gate asks, and then what "always" would allow
	Prompt  string   // comes just before a typed answer
	Options []Option
	Choices []string // that a typed answer may name by number, from 1
	OrSay   string   // what other words than an option's are taken for, as in "or say why not"
}

// Option is one way to answer. Its Choice and Text are those of the answer.
type Option struct {
	Choice event.Choice
	Text   string
	Label  string // for a button
	Word   string // for a keyboard, where its first letter will do; empty if it is only a button
}

// QuestionOf words the question of a judgement.
func QuestionOf(j event.Judged) Question {
	switch transcript.KindOf(j) {
	case transcript.Permission:
		return permissionQuestion(j)
	case transcript.Plan:
		return planQuestion(j.Action.Question.Plan)
	case transcript.Unsure:
		return unsureQuestion(j.Action.Question.Choices)
	}
	return Question{Prompt: "Answer:", Choices: j.Action.Question.Choices}
}

// Reason tells the user why the gate asks, and that no sandbox will hold a command that they approve.
func Reason(j event.Judged) string {
	reason := "Asking because " + j.Decision.Reason + "."
	if j.Action.Command != "" && !strings.Contains(reason, "outside the sandbox") {
		reason += " If you allow it, it runs as you, outside the sandbox."
	}
	return reason
}

func permissionQuestion(j event.Judged) Question {
	d := j.Decision
	q := Question{Reasons: []string{Reason(j)}, Prompt: "Allow?", OrSay: "why not"}
	q.Options = []Option{{Choice: event.Approve, Label: "Allow", Word: "yes"}}
	if d.Always != nil && j.Action.Connects() {
		q.Reasons = append(q.Reasons, "Yes would allow it until this session is closed.")
		q.Options[0].Label = "Allow in this session"
	}
	if d.Always != nil {
		allowed := d.Subject() + " in this project"
		q.Reasons = append(q.Reasons, "Always would allow "+allowed+".")
		q.Options = append(q.Options, Option{Choice: event.Always, Label: "Always allow " + allowed, Word: "always"})
	}
	if d.OffersAuto {
		q.Reasons = append(q.Reasons, "Switch would also turn on auto mode: edits and sandboxed commands run unasked.")
		q.Options = append(q.Options, Option{Choice: event.Auto, Label: "Allow, and switch to auto mode", Word: "switch"})
	}
	q.Options = append(q.Options, Option{Choice: event.Reject, Label: "Reject", Word: "no"})
	return q
}

// planQuestion has a button that ends the turn on the plan, since no editor's buttons take text.
func planQuestion(mode permissions.Mode) Question {
	inMode := "in " + string(mode) + " mode"
	q := Question{Prompt: "Carry it out " + inMode + "?", OrSay: "what to change"}
	q.Options = []Option{{Choice: event.Approve, Label: "Yes, " + inMode, Word: "yes"}}
	if mode.Stricter(permissions.ModeAutoEdit) {
		q.Prompt = "Carry it out?"
		q.Options = append(q.Options, Option{Choice: event.Always, Label: "Yes, in auto-edit mode", Word: "auto-edit"})
	}
	q.Options = append(q.Options,
		Option{Choice: event.Reject, Label: "No", Word: "no"},
		Option{Choice: event.Later, Label: "Not yet; I will say what to change"},
	)
	return q
}

// unsureQuestion offers the other candidates as ways to refuse, so that no editor picks one for "allow".
func unsureQuestion(candidates []string) Question {
	q := Question{Prompt: "Answer:", Choices: candidates}
	q.Options = []Option{{Choice: event.Approve, Label: candidates[0]}, {Choice: event.Reject, Label: "No; ask me"}}
	for _, other := range candidates[1:] {
		q.Options = append(q.Options, Option{Choice: event.Reject, Text: other, Label: "No: " + other})
	}
	return q
}

// Denial says why the gate denied a request, or is "" if it did not.
func Denial(request *transcript.Call) string {
	if d := request.Judged.Decision; d.Verdict == permissions.Deny {
		return "Denied: " + d.Reason + "."
	}
	return ""
}

// Keys says what to type, as in "[y]es [n]o, or say why not". Mark is given each part in brackets, to highlight it.
func (q Question) Keys(mark func(string) string) string {
	if len(q.Choices) > 0 {
		return mark("[1-"+strconv.Itoa(len(q.Choices))+"]") + " or your own words"
	}
	var keys []string
	for _, option := range q.Options {
		if option.Word != "" {
			keys = append(keys, mark("["+option.Word[:1]+"]")+option.Word[1:])
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return strings.Join(keys, " ") + ", or say " + q.OrSay
}

// ParseAnswer reads what the user typed in reply to a question. Where the question
// is whether to go ahead, other words than those offered reject, and are the reason.
func ParseAnswer(typed string, j event.Judged) (choice event.Choice, text string) {
	kind := transcript.KindOf(j)
	word := strings.ToLower(typed)
	yesOrNo := slices.Contains([]string{"y", "yes", "n", "no"}, word)
	if typed != "" && (kind == transcript.Open || kind == transcript.Unsure && !yesOrNo) {
		choices := j.Action.Question.Choices
		if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(choices) {
			return event.Approve, choices[n-1]
		}
		return event.Approve, typed
	}
	switch word {
	case "y", "yes":
		return event.Approve, ""
	case "a", "always", "auto-edit":
		if kind == transcript.Plan || j.Decision.Always != nil && word != "auto-edit" {
			return event.Always, ""
		}
		return event.Reject, ""
	case "s", "switch":
		if j.Decision.OffersAuto {
			return event.Auto, ""
		}
	case "n", "no":
		return event.Reject, ""
	}
	return event.Reject, typed
}
