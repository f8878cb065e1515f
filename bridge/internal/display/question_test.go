package display

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

func TestEachKeyThatIsOfferedMeansItsOption(t *testing.T) {
	plan := func(mode permissions.Mode) event.Judged {
		return event.Judged{Action: event.Action{Question: &event.Question{Plan: mode}}}
	}
	always := permissions.Decision{Always: []string{"write:edit_file"}}
	for keys, j := range map[string]event.Judged{
		"[y]es [n]o, or say why not":                    {},
		"[y]es [a]lways [n]o, or say why not":           {Decision: always},
		"[y]es [s]witch [n]o, or say why not":           {Decision: permissions.Decision{OffersAuto: true}},
		"[y]es [a]uto-edit [n]o, or say what to change": plan(permissions.ModeAsk),
		"[y]es [n]o, or say what to change":             plan(permissions.ModeAuto),
	} {
		q := QuestionOf(j)
		if got := q.Keys(func(key string) string { return key }); got != keys {
			t.Errorf("the keys are %q, want %q", got, keys)
		}
		for _, option := range q.Options {
			if option.Word == "" {
				continue
			}
			for _, typed := range []string{option.Word, option.Word[:1]} {
				if choice, text := ParseAnswer(typed, j); choice != option.Choice || text != "" {
					t.Errorf("%s: %q means %s %q, want %s", keys, typed, choice, text, option.Choice)
				}
			}
		}
	}
}

func TestAWordThatIsNotOfferedAllowsNothing(t *testing.T) {
	mayAlways := event.Judged{Decision: permissions.Decision{Always: []string{"write:edit_file"}}}
	for typed, j := range map[string]event.Judged{"a": {}, "s": {}, "": {}, "auto-edit": mayAlways, "yes, but": mayAlways} {
		if choice, _ := ParseAnswer(typed, j); choice != event.Reject {
			t.Errorf("%q means %s", typed, choice)
		}
	}
}

func TestOnlyAQuestionAboutACommandSaysThatItLeavesTheSandboxAndOnlyOnce(t *testing.T) {
	for _, c := range []struct {
		command, reason string
		want            int
	}{
		{"make", "it runs a command", 1},
		{"make", "it would run outside the sandbox", 1},
		{"", "it changes a file", 0},
	} {
		j := event.Judged{Decision: permissions.Decision{Reason: c.reason}}
		j.Action.Command = c.command
		said := strings.Join(QuestionOf(j).Reasons, " ")
		if got := strings.Count(said, "outside the sandbox"); got != c.want {
			t.Errorf("%q says it %d times, want %d", said, got, c.want)
		}
	}
}
