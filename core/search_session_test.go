package core

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

// resultOf plays a call, and returns its result as the journal has it.
func (r *rig) resultOf(s *Session, call string) string {
	r.Helper()
	before := s.Seq()
	r.play(s, call)
	for _, record := range slices.Backward(slices.Collect(s.Between(before, s.Seq()))) {
		if result, ok := record.Body.(event.Result); ok {
			return result.Text
		}
	}
	return ""
}

// search escapes the query's first letter, so that the prompt which plays the call does not match.
func (r *rig) search(s *Session, query string) string {
	r.Helper()
	return r.resultOf(s, fmt.Sprintf(`search_session{"query":"\u%04x%s"}`, query[0], query[1:]))
}

// withSkills gives the rig a stand-in for the skill tool, whose package imports this one.
func (r *rig) withSkills(texts map[string]string, stages ...string) {
	load := func(_ context.Context, _ *tool.Workspace, a struct{ Name string }) (tool.Plan, error) {
		run := func(context.Context, func(string)) (tool.Result, error) { return tool.Result{Text: texts[a.Name]}, nil }
		return tool.Plan{Action: event.Action{Action: permissions.Action{Name: a.Name}, Stages: stages}, Run: run}, nil
	}
	r.effects.Tools = append(r.effects.Tools, tool.New(tool.Spec{Name: "skill", Risk: permissions.Read}, load))
}

var resultID = regexp.MustCompile(`id (result-\d+)`)

func TestNothingIsForgottenAcrossFiftyCompactions(t *testing.T) {
	const window = 8000
	r := newRig(t)
	skill := strings.Repeat("Check each row twice. ", 100) + "End with the word heron."
	r.withSkills(map[string]string{"audit": skill})
	m := r.wrap("m", model.Info{Window: window}, small(window))
	s := r.start()
	r.play(s, call("skill", "Name", "audit"))
	searchIsListed := func() bool {
		return slices.ContainsFunc(r.last.Tools, func(t model.Tool) bool { return t.Name == "search_session" })
	}
	fake.Equal(t, "search_session is listed before anything is left out", searchIsListed(), false)

	var results []string
	summaries := 0
	for turn := 0; summaries < 50; turn++ {
		r.write("a", strings.Repeat("é filler\n", 150)+fmt.Sprintf("ledger-%d-mismatch\n", turn))
		m.requests = nil
		results = append(results, r.resultOf(s, fmt.Sprintf("%s;wish-%d-here%s", readCall("a"), turn, strings.Repeat(" so", 900))))
		for _, req := range m.requests {
			if len(req.Tools) == 0 {
				summaries++
			}
		}
		fake.Equal(t, "the copies of the skill that the model has", strings.Count(r.history(), skill), 1)
	}
	fake.Has(t, r.last.Messages[0].Text, "the gist", "search_session finds")
	fake.Lacks(t, r.history(), "ledger-0-", "wish-0-")
	fake.Equal(t, "search_session is listed", searchIsListed(), true)
	compactions := strings.Count(r.journalOf(s.ID()), `"compacted"`)
	fake.Equal(t, "there were 50 compactions", compactions >= 50, true)

	s = r.open(s.ID())
	for turn := 0; turn < len(results); turn += 7 {
		fake.Has(t, r.search(s, fmt.Sprintf("wish-%d-here", turn)), fmt.Sprintf("the user, turn %d", turn+2))
		found := r.search(s, fmt.Sprintf("LEDGER-%d-mismatch", turn))
		fake.Has(t, found, fmt.Sprintf("ledger-%d-mismatch", turn))
		_, whole, _ := strings.Cut(r.resultOf(s, call("search_session", "id", resultID.FindStringSubmatch(found)[1])), "\n")
		fake.Equal(t, "the result that is reopened", whole, results[turn])
	}
	r.replayEquals(s)
}

func TestASkillGoesOnlyWhenNothingElseCan(t *testing.T) {
	r := newRig(t)
	r.withSkills(map[string]string{"old": strings.Repeat("old rule ", 600), "new": strings.Repeat("new rule ", 600)})
	m := r.wrap("m", model.Info{Window: 8000}, fine)
	s := r.start()
	r.play(s, call("skill", "Name", "old"), call("skill", "Name", "new"))
	r.say(s, "/compact")
	r.play(s, "and on")
	fake.Has(t, r.history(), "new rule", "removed to make room: old.")
	m.check = func(req model.Request) error {
		if len(req.Tools) > 0 && strings.Contains(req.Messages[0].Text, "new rule") {
			return &model.Error{Fault: model.Overflow, Window: 8000, Err: errors.New("too long")}
		}
		return nil
	}
	r.play(s, "with no room")
	fake.Has(t, r.history(), "removed to make room: new, old.")
}

func TestAPipelineKeepsItsStageUntilItsTurnEnds(t *testing.T) {
	r := newRig(t)
	r.withSkills(map[string]string{"ship": "stage one"}, "stage two", "stage three")
	m := r.wrap("m", model.Info{}, func(req model.Request) error {
		if strings.Contains(req.Messages[len(req.Messages)-1].Text, "stage three") {
			return errors.New("it is broken")
		}
		return nil
	})
	s := r.start()
	_, _ = s.Prompt(Part{Text: call("skill", "Name", "ship")}).Wait()
	m.check = fine
	r.say(s, "/compact")
	r.play(s, "/continue")
	fake.Has(t, r.history(), "the gist", "stage three")
	fake.Lacks(t, r.history(), "stage two")
	r.play(s, "something else")
	r.say(s, "/compact")
	r.play(s, "and on")
	fake.Lacks(t, r.history(), "stage")
}

func TestASearchKnowsSubAgentsButNoTurnThatWasUndone(t *testing.T) {
	r := newRig(t)
	r.write("kept", "the parent's marrow")
	r.write("undone", "a regretted walrus")
	r.write("inner", "the helper's heron")
	s := r.start()
	r.play(s, readCall("kept"))
	r.play(s, readCall("undone"))
	r.say(s, "/undo")
	fake.Has(t, r.search(s, "walrus"), "Nothing in this session")

	task := readCall("inner") + `;search_session{"query":"\u006darrow"};search_session{"query":"\u0068eron"}`
	r.play(s, strings.ReplaceAll(call("spawn_agent", "type", "research", "task", task), ";", `\u003b`))
	fake.Equal(t, "a sub-agent's copies of what its parent read", strings.Count(r.journalOf(s.ID()), "parent's marrow"), 1)
	fake.Equal(t, "its copies of what it read itself", strings.Count(r.journalOf(s.ID()), "helper's heron"), 2)
	fake.Has(t, r.search(s, "heron"), "in a sub-agent", "the helper's heron")
}

func TestASubAgentWithAListOfToolsCanSearchItsPast(t *testing.T) {
	r := newRig(t)
	r.write("inner", "the helper's heron")
	s := r.start()
	task := readCall("inner") + `;search_session{"query":"\u0068eron"}`
	r.play(s, strings.ReplaceAll(call("spawn_agent", "type", "refactor", "task", task), ";", `\u003b`))
	fake.Equal(t, "its copies of what it read", strings.Count(r.journalOf(s.ID()), "helper's heron"), 2)
}

func TestQuotesInAQueryHideNoMatch(t *testing.T) {
	r := newRig(t)
	r.write("a", "a grey heron")
	s := r.start()
	r.play(s, readCall("a"))
	fake.Has(t, r.resultOf(s, `search_session{"query":"\"\u0067rey \u0068eron\""}`), "a grey heron")
}

func TestASearchOfTheSessionPastItsLimits(t *testing.T) {
	r := newRig(t)
	s := r.start()
	for i := range 12 {
		r.play(s, fmt.Sprint("heron number ", i))
	}
	fake.Has(t, r.search(s, "heron"), "number 11", "2 more matches left out; go on with offset 10")
	fake.Has(t, r.resultOf(s, `search_session{"query":"\u0068eron","offset":10}`), "number 1\n", "number 0")
	fake.Has(t, r.search(s, "zebra heron"), "Nothing has all those words", "number 11")
	fake.Has(t, r.search(s, strings.Repeat("x", 1001)), "1 to 1000 bytes")
	fake.Has(t, r.resultOf(s, call("search_session", "id", "user-999")), "no entry")

	s = r.start()
	long := "a" + strings.Repeat("é", 10_000)
	r.play(s, long)
	first := strings.Split(r.resultOf(s, call("search_session", "id", "user-1")), "\n")
	fake.Has(t, first[2], "go on with offset 12287")
	second := strings.Split(r.resultOf(s, `search_session{"id":"user-1","offset":12287}`), "\n")
	fake.Equal(t, "the pages join up", first[1]+second[1] == long, true)
}
