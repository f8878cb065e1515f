package transcript_test

import (
	"iter"
	"reflect"
	"slices"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

func numbered(bodies ...event.Body) iter.Seq[event.Record] {
	records := make([]event.Record, len(bodies))
	for i, body := range bodies {
		records[i] = event.Record{Seq: i + 1, Body: body}
	}
	return slices.Values(records)
}

func prompt(text string) event.Prompt { return event.Prompt{Parts: []event.Part{{Text: text}}} }

func calls(id int) event.Reply { return event.Reply{Calls: []event.Call{{ID: id, Tool: "write_file"}}} }

func judged(id int, verdict permissions.Verdict, path string) event.Judged {
	action := event.Action{Changes: []event.Change{{Path: path, After: "new"}}}
	return event.Judged{Call: id, Action: action, Decision: permissions.Decision{Verdict: verdict}}
}

var done = event.End{Reason: event.Done}

func TestTurnsAreNumberedWithoutThoseThatAreUndone(t *testing.T) {
	undo := []event.Body{prompt("a"), done, prompt("b"), done, event.Rewind{}, event.Rewound{}}
	for want, next := range map[string][]event.Body{
		"b": {event.Rewind{Redo: true}, event.Rewound{}},
		"c": {prompt("c"), done},
	} {
		last := transcript.Read(numbered(append(undo, next...)...), nil).Last()
		fake.Equal(t, "the last turn", last.Parts[0].Text, want)
		fake.Equal(t, "its number", last.Number, 2)
	}
}

func TestAQuestionOutlivesOnlyAnInterruption(t *testing.T) {
	for reason, want := range map[event.Reason]int{event.Interrupted: 1, event.Cancelled: 0, event.Failed: 0} {
		records := numbered(prompt("a"), calls(1), judged(1, permissions.Ask, "f"), event.End{Reason: reason})
		fake.Equal(t, "questions after "+string(reason), len(transcript.Read(records, nil).Questions()), want)
	}
}

func TestAnOutcomeHasTheLastWordsAndTheFilesThatWereWritten(t *testing.T) {
	records := numbered(
		prompt("a"),
		event.Text{Text: "First I will write."}, calls(1), judged(1, permissions.Allow, "written"),
		event.Result{Call: 1, Status: event.OK, Files: map[string]string{"written": "new"}},
		calls(2), judged(2, permissions.Deny, "denied"), event.Result{Call: 2, Status: event.Denied},
		calls(3), judged(3, permissions.Allow, "unknown"), event.Result{Call: 3, Status: event.Unknown},
		event.Text{Text: "Broken of"}, event.Retry{},
		event.Text{Text: "hm", Thought: true}, event.Text{Text: "Done."}, event.Reply{}, done,
		prompt("b"), event.Text{Text: "Later."}, event.End{Reason: event.Failed},
	)
	want := transcript.Outcome{End: done, Text: "Done.", Changed: []string{"unknown", "written"}, Denied: true}
	if got := transcript.OutcomeOf(records, 1); !reflect.DeepEqual(got, want) {
		t.Errorf("the outcome is %+v, and should be %+v", got, want)
	}
}

func TestTheOutcomeOfACommand(t *testing.T) {
	named := event.Command{Text: "/undo", Name: "undo"}
	unnamed := event.Command{Text: "/undo"} // as format 1 was first written, with no end record
	answer := event.Notice{Text: "Undone."}
	for name, test := range map[string]struct {
		records []event.Body
		want    event.Reason
	}{
		"that ended":              {[]event.Body{named, answer, event.CommandEnd(done)}, event.Done},
		"that failed":             {[]event.Body{named, answer, event.CommandEnd{Reason: event.Failed}}, event.Failed},
		"that was cut":            {[]event.Body{named, answer}, event.Interrupted},
		"unnamed, that answered":  {[]event.Body{unnamed, answer}, event.Done},
		"unnamed, that was cut":   {[]event.Body{unnamed}, event.Interrupted},
		"unnamed, with work left": {[]event.Body{unnamed, event.Notice{Text: "Cut.", Unfinished: true}}, event.Interrupted},
	} {
		outcome := transcript.OutcomeOf(numbered(test.records...), 1)
		fake.Equal(t, "a command "+name, outcome.Reason, test.want)
		fake.Equal(t, "whether it is a command", outcome.Command, true)
	}
}

func TestTheOutcomeOfContinueIsThatOfItsTurn(t *testing.T) {
	records := numbered(
		prompt("a"), event.End{Reason: event.StepLimit},
		event.Command{Text: "/continue", Name: "continue"}, event.CommandEnd(done), event.Continue{},
		event.Text{Text: "More."}, event.Reply{}, event.End{Reason: event.OutputLimit},
	)
	want := transcript.Outcome{End: event.End{Reason: event.OutputLimit}, Text: "More."}
	if got := transcript.OutcomeOf(records, 3); !reflect.DeepEqual(got, want) {
		t.Errorf("the outcome is %+v, and should be %+v", got, want)
	}
}
