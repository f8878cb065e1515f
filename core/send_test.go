package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/fake"
)

func TestTheEntropyGateIsAnsweredAfterAStop(t *testing.T) {
	for _, c := range []struct {
		choice      event.Choice
		words, want string
	}{{event.Approve, "", "[confirmed] a=1"}, {event.Approve, "write_file b (50%)", "[corrected] "}, {event.Reject, "neither", "[corrected] "}} {
		m, s := gated(t, "auto-edit", "b")
		m.must(follow(s, s.Prompt(Part{Text: writeCall("a", "1")}), func(int) { s.Close() }))
		s = m.open(s.ID())
		question := s.LastTurn().Questions()[0].Seq
		_, err := s.Send(Answer{Question: question, Choice: c.choice, Text: c.words, Resume: true}).Wait()
		m.must(err)
		fake.Equal(t, "the outcome", fmt.Sprint(m.feedback(), " "+m.tree()), c.want)
		fake.Has(t, m.history(), c.words)
	}
}

// holding starts a turn whose one call runs until release is called, or the turn is stopped.
func (r *rig) holding(s *Session) (turn *Job, release func()) {
	began, free := make(chan struct{}), make(chan struct{})
	r.onEffect = func(ctx context.Context, _ string) error {
		close(began)
		select {
		case <-free:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	turn = s.Prompt(Part{Text: effectCall("a")})
	for record := range turn.Records(0) {
		if s.Asking(record.Seq) {
			s.Answer(record.Seq, event.Approve, "")
			break
		}
	}
	<-began
	return turn, func() { close(free) }
}

func TestAMessageSaysWhatToDoIfATurnIsRunning(t *testing.T) {
	for ifBusy, want := range map[driver.IfBusy]string{
		Interrupt: "cancelled done 2 false", Steer: "done done 1 false", Queue: "done done 2 false", Refuse: "done  1 true",
	} {
		r := newRig(t)
		s := r.start()
		turn, release := r.holding(s)
		next := s.Send(Message{Parts: []Part{{Text: "next"}}, IfBusy: ifBusy})
		_, _ = s.Send(Refresh{}).Wait() // by which time the message has been taken
		release()
		first, _ := turn.Wait()
		second, err := next.Wait()
		fake.Equal(
			t,
			fmt.Sprint("case ", ifBusy),
			fmt.Sprintf("%s %s %d %t", first.Reason, second.Reason, s.Status().Turns, errors.Is(err, ErrBusy)),
			want,
		)
		r.replayEquals(s)
	}
}

func TestTheModeChangesBesideATurn(t *testing.T) {
	r := newRig(t)
	s := r.start()
	turn, release := r.holding(s)
	bad, good := s.Send(steering("/mode nosuch")), s.Send(steering("/mode plan"))
	end, _ := bad.Wait()
	fake.Has(t, end.Error, "there is no mode")
	end, _ = good.Wait()
	fake.Equal(t, "the command and the mode", fmt.Sprint(end.Reason, " ", s.Status().Settings.Mode), "done plan")
	release()
	end, _ = turn.Wait()
	fake.Equal(t, "the turn", end.Reason, event.Done)
	r.replayEquals(s)
}

func TestASlowCommandHoldsUpNoInputAndOutlivesARefusedPrompt(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.play(s, "hello")
	began, free := make(chan struct{}), make(chan struct{})
	r.models = map[string]model.Model{"m": &interrupted{r, func() { close(began); <-free }}}
	compact := s.Prompt(Part{Text: "/compact"})
	<-began

	_, err := s.Set(func(s *event.Settings) { s.Effort = "low" }).Wait()
	r.must(err)
	if _, err := s.Prompt(Part{Text: " "}).Wait(); !errors.Is(err, ErrInvalid) {
		t.Errorf("an empty prompt gave %v", err)
	}
	first, second := s.Send(steering("one")), s.Send(steering("two"))
	close(free)
	end, _ := compact.Wait()
	fake.Equal(t, "the command", end.Reason, event.Done)
	one, _ := first.Accepted()
	two, _ := second.Accepted()
	fake.Equal(t, "that the messages which waited kept their order", 0 < one.Seq && one.Seq < two.Seq, true)
}

func TestARuleIsKeptOnlyOnceItsAnswerIsInTheJournal(t *testing.T) {
	r := newRig(t)
	s := r.start()
	var atGrant string
	r.effects.Grant = func(string, []string) error { atGrant = r.journalOf(s.ID()); return nil }
	r.must(follow(s, s.Prompt(Part{Text: writeCall("a", "1")}), func(seq int) { s.Answer(seq, event.Always, "") }))
	fake.Has(t, atGrant, `"choice":"always"`)
}

func TestAProjectCannotSpoilTheToolsOfOtherSessions(t *testing.T) {
	r := newRig(t)
	r.project.Tools = func(tools []*tool.Tool) []*tool.Tool {
		return slices.DeleteFunc(tools, func(t *tool.Tool) bool { return t.Name == "effect" })
	}
	r.play(r.start(), "hello")
	r.project.Tools = nil
	r.play(r.start(), effectCall("a"))
	fake.Equal(t, "the runs", r.runs["a"], 1)
}
