package core

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fake"
)

func TestADoubtIsRepliedToAfterAStop(t *testing.T) {
	for _, c := range []struct {
		choice      event.Choice
		words, want string
	}{{event.Approve, "", "[confirmed] a=1"}, {event.Approve, "write_file b (50%)", "[corrected] "}, {event.Reject, "neither", "[corrected] "}} {
		m, s := gated(t, "auto-edit", "b")
		m.must(follow(s, s.Prompt(Part{Text: writeCall("a", "1")}), func(int) { s.Close() }))
		s = m.open(s.ID())
		taken, err := s.Reply(Questions(s.Records())[0].Seq, c.choice, c.words)
		m.must(err)
		_, err = taken.Job.Wait()
		m.must(err)
		fake.Equal(t, "the outcome", fmt.Sprint(m.lessons, " "+m.tree()), c.want)
		fake.Has(t, m.history(), c.words)
	}
}
