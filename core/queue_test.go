package core

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/fake"
)

func (r *rig) queue(s *Session, words string) (job *Job, seq int) {
	r.Helper()
	job = s.Send(Message{Parts: []Part{{Text: words}}, IfBusy: Queue, Key: words})
	receipt, err := job.Accepted()
	r.must(err)
	return job, receipt.Seq
}

// prompts are those of the turns, and after a bar those of the queue.
func prompts(s *Session) string {
	var words []string
	for _, turn := range transcript.Read(s.Between(0, s.Seq()), nil).Turns[1:] { // the first holds the rest up
		words = append(words, turn.Parts[0].Text)
	}
	words = append(words, "|")
	for _, queued := range s.Status().Queue {
		words = append(words, queued.Prompt.Parts[0].Text)
	}
	return strings.Join(words, " ")
}

func TestQueuedPromptsStartInOrderAndOnce(t *testing.T) {
	r := newRig(t)
	s := r.start()
	_, release := r.holding(s)
	_, first := r.queue(s, "one")
	r.queue(s, "two")
	last, _ := r.queue(s, "two")
	fake.Equal(t, "the session", prompts(s), "| one two")
	release()
	end, _ := last.Wait()
	fake.Equal(t, "the session", fmt.Sprint(end.Reason, " ", prompts(s)), "done one two |")
	again, seq := r.queue(s, "one")
	<-again.Done()
	fake.Equal(t, "a late repeat", fmt.Sprint(seq, prompts(s)), fmt.Sprint(first, "one two |"))
	r.replayEquals(s)
}

func TestAQueueOutlivesAKillAfterAnyRecordAndWaitsToBeAsked(t *testing.T) {
	r := newRig(t)
	s := r.start()
	_, release := r.holding(s)
	r.queue(s, "one")
	last, queuedAt := r.queue(s, "two")
	release()
	<-last.Done()
	lines := strings.SplitAfter(r.journalOf(s.ID()), "\n")
	for kept := queuedAt; kept < len(s.Records()); kept++ {
		id := fmt.Sprint("killed-", kept)
		r.setJournal(id, strings.Join(lines[:kept], ""))
		killed := r.open(id)
		before := prompts(killed)
		r.say(killed, "/status")
		fake.Equal(t, id+" after a report", fmt.Sprint(prompts(killed), killed.Status().CanContinue), before+"true")
		resumed := killed.Prompt(Part{Text: "/continue"})
		<-resumed.Done()
		last, _ := r.queue(killed, "two")
		<-last.Done()
		fake.Equal(t, id, prompts(killed), "one two |")
	}
	fake.Equal(t, "the runs", r.runs["a"], 1)
}

func TestACancelHoldsTheQueueAndANewPromptDropsIt(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.holding(s)
	one, seq := r.queue(s, "one")
	s.Cancel()
	end, _ := one.Wait()
	fake.Equal(t, "the job", end.Reason, event.Interrupted)
	two, _ := r.queue(s, "two")
	<-two.Done()
	fake.Has(t, r.say(s, "/status"), "Queued: `one`\n- Queued: `two`")
	fake.Equal(t, "that it is queued", s.OutcomeOf(seq).Queued, true)

	r.play(s, "instead")
	fake.Equal(t, "the session", prompts(s), "instead |")
	fake.Equal(t, "the outcome", s.OutcomeOf(seq).Reason, event.Cancelled)
	r.replayEquals(s)
}

func TestAQueueRefusesCommandsAndPromptsPastItsLimit(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.holding(s)
	for i := range 100 {
		r.queue(s, fmt.Sprint(i))
	}
	for words, want := range map[string]error{"more": ErrBusy, "/undo": ErrInvalid, "/status": nil} {
		if _, err := s.Send(Message{Parts: []Part{{Text: words}}, IfBusy: Queue}).Wait(); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", words, err, want)
		}
	}
}

func TestAForkAndAnImportHaveTheTitleAndNotTheQueue(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.holding(s)
	r.queue(s, "one")
	s.Send(Rename{Title: "Chosen"})
	<-s.Send(Cancel{}).Done()
	archive := r.Archive()
	fork, err := archive.Fork(s.ID(), 0)
	r.must(err)
	imported, _, err := archive.Import(strings.NewReader(r.export(s.ID())), s.Status().Workspace)
	r.must(err)
	fake.Equal(t, "the copies", prompts(r.open(fork))+prompts(r.open(imported)), "||")
	list, err := archive.List()
	r.must(err)
	fake.Equal(t, "the titles", list[0].Title+list[1].Title+list[2].Title, "ChosenChosenChosen")
}

func TestACommandThatOnlyReportsCancelsNothing(t *testing.T) {
	r := newRig(t)
	s := r.start()
	turn, release := r.holding(s)
	for _, command := range []string{"/status", "/diff", "/rewind", "/mode"} {
		end, _ := s.Prompt(Part{Text: command}).Wait()
		fake.Equal(t, command, end.Reason, event.Done)
	}
	release()
	end, _ := turn.Wait()
	fake.Equal(t, "the turn", end.Reason, event.Done)
}
