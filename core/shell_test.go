//go:build unix

package core

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

func (r *rig) sendShell(s *Session, line string) *Job {
	r.Helper()
	part, ok := Shell(line)
	if !ok {
		r.Fatalf("%q is no command", line)
	}
	return s.Prompt(part)
}

func (r *rig) runShell(s *Session, line string) {
	r.Helper()
	end, err := r.sendShell(s, line).Wait()
	r.must(err)
	fake.Equal(r, "the end", end.Reason, event.Done)
}

// untilOutput returns once the job's command has printed something.
func untilOutput(job *Job) {
	for record, own := range job.Records(0) {
		if _, ok := record.Body.(event.Output); ok && own {
			return
		}
	}
}

const token = "ghp_" + "Zq8Xw3Lm9Rt2Vb7Nc4Kd6Hf1Js5Gp0Ya8Ue3"

func TestTheUsersCommandRunsUnaskedAndJoinsTheConversationMasked(t *testing.T) {
	r := newRig(t)
	r.write("AGENTS.md", "Use tabs.")
	r.write("key", token)
	s := r.start()
	s.Set(func(settings *event.Settings) { settings.Mode = permissions.ModePlan })
	r.runShell(s, "!echo $((6*7)); cat key; rm key; exit 3")
	fake.Equal(t, "the workspace", r.tree(), "AGENTS.md=Use tabs.")
	fake.Equal(t, "what the model was sent", r.history(), "")

	r.say(s, "why")
	fake.Has(t, r.history(), "42", "[exit code 3]", "The user ran that command")
	fake.Has(t, r.last.System, "Use tabs.")
	fake.Lacks(t, r.history()+r.journalOf(s.ID()), token)
	r.say(s, "/undo")
	r.say(s, "/undo")
	fake.Has(t, r.tree(), "key=")
	r.replayEquals(s)
}

// The VS Code extension's tests hold its copy of the rule to the same lines.
func TestALineThatBeginsWithABangIsACommand(t *testing.T) {
	data, err := os.ReadFile("../testdata/shell-lines.json")
	fake.Equal(t, "the error", err, nil)
	var lines struct{ Commands, Prompts []string }
	fake.Equal(t, "the error", json.Unmarshal(data, &lines), nil)
	for _, line := range slices.Concat(lines.Commands, lines.Prompts) {
		_, is := Shell(line)
		fake.Equal(t, line+" is a command", is, slices.Contains(lines.Commands, line))
	}
}

func TestOnlyALoneTypedLineIsACommand(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.say(s, "!touch a")
	for _, parts := range [][]Part{
		{{Text: "!touch a", Shell: true, Data: true}},
		{{Text: "!touch a", Shell: true, Path: "a"}},
		{{Text: "see"}, {Text: "!touch a", Shell: true}},
		{{Text: "!touch a " + token, Shell: true}},
	} {
		_, err := s.Prompt(parts...).Wait()
		fake.Equal(t, "it is refused", errors.Is(err, ErrInvalid), true)
	}
	fake.Equal(t, "the workspace", r.tree(), "")
}

func TestARuleThatDeniesHoldsForTheUsersCommand(t *testing.T) {
	r := newRig(t)
	rule, err := permissions.ParseRule("write:run_command(touch)")
	r.must(err)
	r.project.Policy.Deny = []permissions.Rule{rule}
	r.runShell(r.start(), "!touch a")
	fake.Equal(t, "the workspace", r.tree(), "")
}

func TestTheUsersCommandAsksBeforeItShowsTheModelASecretFile(t *testing.T) {
	r := newRig(t)
	r.write(".env", "STRIPE=unlike-any-key")
	s := r.start()
	for record := range r.sendShell(s, "!cat .env").Records(0) {
		if s.Asking(record.Seq) {
			s.Answer(record.Seq, event.Reject, "")
		}
	}
	fake.Has(t, r.journalOf(s.ID()), "the model will see the output")
	fake.Lacks(t, r.journalOf(s.ID()), "unlike-any-key")
	fake.Equal(t, "what the model was sent", r.history(), "")
}

func TestTheUsersCommandIsNeverRunAgain(t *testing.T) {
	r := newRig(t)
	s := r.start()
	job := r.sendShell(s, "!echo x >>runs; echo began; sleep 100")
	untilOutput(job)
	killed := r.journalOf(s.ID())
	s.Cancel()
	end, err := job.Wait()
	r.must(err)
	fake.Equal(t, "the end", end.Reason, event.Cancelled)
	fake.Has(t, r.say(s, "/continue"), "nothing to continue")
	s.Close()

	untilJudged := killed[:strings.LastIndex(killed[:strings.Index(killed, `"type":"judged"`)], "\n")+1]
	for _, journal := range []string{untilJudged, killed} {
		r.setJournal(s.ID(), journal)
		opened := r.open(s.ID())
		fake.Has(t, r.say(opened, "/continue"), "nothing to continue")
		r.say(opened, "go on")
		opened.Close()
	}
	fake.Has(t, r.history(), "outcome unknown")
	fake.Equal(t, "the workspace", r.tree(), "runs=x")
}

func TestAMessageDuringTheUsersCommandIsAnswered(t *testing.T) {
	r := newRig(t)
	s := r.start()
	job := r.sendShell(s, "!echo began; until [ -e go ]; do sleep 0.01; done")
	untilOutput(job)
	_, err := s.Send(Message{Parts: []Part{{Text: "what is that"}}, IfBusy: Steer}).Accepted()
	r.must(errors.Join(err, os.WriteFile(r.work+"/go", nil, 0o644)))
	_, err = job.Wait()
	r.must(err)
	fake.Has(t, r.history(), "began", "what is that")
}
