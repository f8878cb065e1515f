package core

import (
	"context"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/internal/fake"
)

func TestARunningCallsQuestionCountsAsAWait(t *testing.T) {
	r := newRig(t)
	r.onEffect = connectTo
	questions := make(chan string, 2) // the call's own, and its request's
	tell := func(_ context.Context, e hook.Event) (hook.Reply, error) {
		questions <- e.Question
		return hook.Reply{}, nil
	}
	r.project.Hooks = []hook.Hook{{Name: "tell", On: hook.TurnWait, Run: tell}}
	s := r.start()
	job := s.Prompt(Part{Text: effectCall("a.example")})
	question := r.untilRequest(s, job)
	for told := ""; told != "Connect to a.example"; {
		told = <-questions
	}
	stored, err := r.Archive().Read(s.ID())
	r.must(err)
	fake.Equal(t, "whether it waits", stored.Waiting, true)

	s.Answer(question, event.Approve, "")
	_, err = job.Wait()
	r.must(err)
	stored, err = r.Archive().Read(s.ID())
	r.must(err)
	fake.Equal(t, "whether it waits after the turn", stored.Waiting, false)
}
