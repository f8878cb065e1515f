package core

import (
	"context"
	"errors"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

// untilRequest lets each call start, and returns the Seq of the first request that is a question.
func (r *rig) untilRequest(s *Session, job *Job) int {
	r.Helper()
	for record, own := range job.Records(0) {
		_, isRequest := record.Body.(event.Request)
		switch {
		case !own || !s.Asking(record.Seq):
		case isRequest:
			return record.Seq
		default:
			s.Answer(record.Seq, event.Approve, "")
		}
	}
	r.Fatal("no request was a question")
	return 0
}

func connectTo(ctx context.Context, host string) error {
	_, err := tool.Ask(ctx, event.Action{Action: permissions.Connection(host), Title: "Connect to " + host})
	return err
}

func TestARunningCallGetsTheWordsOfItsAnswer(t *testing.T) {
	r := newRig(t)
	r.onEffect = func(ctx context.Context, _ string) error {
		words, err := tool.Ask(ctx, event.Action{Question: &event.Question{Text: "Which colour?"}})
		return errors.Join(err, errors.New("it was told "+words))
	}
	s := r.start()
	job := s.Prompt(Part{Text: effectCall("paint")})
	s.Answer(r.untilRequest(s, job), event.Approve, "teal")
	_, err := job.Wait()
	r.must(err)
	fake.Has(t, r.history(), "it was told teal")
	r.replayEquals(s)
}

func TestAnApprovalOfAHostYieldsToPlanMode(t *testing.T) {
	r := newRig(t)
	r.onEffect = connectTo
	s := r.start()
	job := s.Prompt(Part{Text: effectCall("a.example")})
	question := r.untilRequest(s, job)
	s.Set(func(settings *event.Settings) { settings.Mode = permissions.ModePlan })
	s.Answer(question, event.Approve, "")
	_, err := job.Wait()
	r.must(err)
	fake.Has(t, r.history(), "plan mode changes nothing")
}

func TestARequestsQuestionIsAnsweredAfterAKill(t *testing.T) {
	r := newRig(t)
	r.onEffect = connectTo
	s := r.start()
	question := r.untilRequest(s, s.Prompt(Part{Text: effectCall("a.example")}))
	atKill := r.journalOf(s.ID())
	s.Close()
	r.setJournal(s.ID(), atKill)

	s = r.open(s.ID())
	waiting := s.LastTurn().Questions()
	if len(waiting) != 1 || waiting[0].Seq != question {
		t.Fatalf("the questions after the kill are %+v", waiting)
	}
	_, err := s.Send(Answer{Question: question, Choice: event.Approve, Resume: true}).Wait()
	r.must(err)
	fake.Has(t, r.history(), "outcome unknown", "now allowed: Connect to a.example")
	fake.Equal(t, "runs", r.runs["a.example"], 1)

	_, err = s.Send(Answer{Question: question, Choice: event.Reject, Resume: true}).Wait()
	fake.Equal(t, "a second answer is refused", errors.Is(err, ErrNoQuestion), true)
	r.play(s, effectCall("a.example")) // which would wait for ever if the host were asked about again
	r.replayEquals(s)
}
