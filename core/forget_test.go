package core

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/internal/fake"
)

// compactedJournal stores a session of so many turns, each with five reads of 20 KB. A summary takes the place of
// every five turns, and the results of the two after those are cleared.
func (r *rig) compactedJournal(id string, turns int) {
	r.setJournal(id, "")
	f, err := os.Create(r.journalPath(id))
	r.must(err)
	defer f.Close()
	out := bufio.NewWriter(f)
	seq, call := 0, 0
	add := func(bodies ...event.Body) {
		for _, body := range bodies {
			data, _ := json.Marshal(body)
			seq++
			_, _ = out.WriteString(signed(seq, body.Type(), string(data))) // Flush reports a failure
		}
	}
	add(event.Header{Format: 1, Workspace: r.work}, event.Settings{Mode: "ask", Model: "m"}, event.Title{Text: "t"})
	var past event.Compacted
	for turn := range turns {
		add(event.Prompt{Parts: []event.Part{{Text: fmt.Sprintf("wish-%d-here", turn)}}, Steps: 9})
		for range 5 {
			call++
			add(
				event.Reply{Calls: []event.Call{{ID: call, Tool: "read_file", Args: `{"path":"a.go"}`}}},
				event.Judged{Call: call, Action: event.Action{Kind: event.KindRead, Title: "Read a.go"}},
				event.Start{Call: call},
				event.Result{
					Call: call, Status: event.OK, Files: map[string]string{r.work + "/a.go": hash("a")},
					Text: fmt.Sprintf("result-%d-here\n", call) + strings.Repeat("a line of twenty by\n", 1000),
				},
			)
		}
		add(event.Text{Text: fmt.Sprintf("reply-%d-here", turn)}, event.Reply{}, event.End{Reason: event.Done})
		past.At = event.Position{Turn: turn, Step: 7}
		switch turn % 5 {
		case 1:
			past.Cleared = call
			add(past)
		case 4:
			past.From, past.Summary = past.At, fmt.Sprintf("summary-%d-here", turn)
			add(past)
		}
	}
	r.must(out.Flush())
}

// heldText is the bytes of the results that a session's state has.
func heldText(s *Session) (size int) {
	s.driver.Read(func(state *machine.State) {
		for _, turn := range state.Turns {
			for _, step := range turn.Steps {
				for _, c := range step.Calls {
					size += len(c.Result.Text)
				}
			}
		}
	})
	return size
}

func TestWhatACompactionLeftOutIsDroppedAndComesBackWithARewind(t *testing.T) {
	r := newRig(t)
	r.compactedJournal("long", 13)
	s := r.open("long")
	fake.Equal(t, "the results held", heldText(s)/20_000, 5) // those of the last turn
	fake.Has(t, r.search(s, "result-2-here"), "id result-2:")
	fake.Has(t, r.search(s, "reply-3-here"), "id reply-4.6:")

	r.say(s, "/rewind 10 chat") // which takes back the second summary
	r.replayEquals(s)
	r.say(s, "/redo")
	fake.Equal(t, "the results held after a redo", heldText(s)/20_000, 5)
	r.say(s, "/rewind 7 chat") // and the clearing before it too
	s.Close()

	s = r.open("long")
	r.say(s, "go on")
	fake.Has(t, r.history(), "summary-4-here", "wish-5-here", "result-26-here", "result-30-here", "reply-5-here")
	fake.Lacks(t, r.history(), "wish-4-here", "result-25-here", "wish-6-here")
	r.replayEquals(s)
}

func TestAnUndoIsDoneEvenIfWhatItBringsBackCannotBeReadYet(t *testing.T) {
	r := newRig(t)
	r.compactedJournal("long", 5)
	s := r.open("long")
	r.say(s, "hello") // at the end of which the old records leave memory
	r.setJournal("long", strings.Replace(r.journalOf("long"), "wish-1-here", "wish-1-HERE", 1))

	// Told to send it again, the user would take back more than they meant to.
	_, err := s.Send(Message{Parts: []Part{{Text: "/rewind 4 chat"}}}).Wait()
	r.must(err)
	_, err = s.Send(Message{Parts: []Part{{Text: "too soon"}}}).Wait()
	fake.Has(t, fmt.Sprint(err), "an earlier turn cannot be read")

	r.setJournal("long", strings.Replace(r.journalOf("long"), "wish-1-HERE", "wish-1-here", 1))
	r.say(s, "go on")
	fake.Has(t, r.history(), "wish-1-here", "reply-2-here")
	fake.Lacks(t, r.history(), "wish-3-here", "too soon")
}

func TestOldRecordsAreReadBackFromAnyPoint(t *testing.T) {
	r := newRig(t)
	// As an editor may save it, with line ends and blank lines that move every offset.
	r.setJournal("long", "\ufeff"+strings.ReplaceAll(longJournal(r.work, 1000), "\n", "\r\n\r\n"))
	s := r.open("long")
	loaded := s.Records()
	r.say(s, "hello") // at the end of which they leave memory
	for _, after := range []int{0, 1, 199, 500, 999} {
		if got := slices.Collect(s.Between(after, len(loaded))); !reflect.DeepEqual(got, loaded[after:]) {
			t.Errorf("after %d there are %d records of %d, or other ones", after, len(got), len(loaded)-after)
		}
	}

	r.must(os.Remove(r.journalPath("long")))
	left := s.Records()
	fake.Has(t, fmt.Sprint(left[0].Body), "is not shown", "deleted or changed")
	fake.Equal(t, "the last record", left[len(left)-1].Seq, s.Seq())
}

// BenchmarkOpenCompacted opens a journal of 190 MB and reads it through, as a front end does.
// It reports the heap that the open session then holds.
func BenchmarkOpenCompacted(b *testing.B) {
	r := newRig(b)
	r.compactedJournal("long", 1780)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before := heap()
	for b.Loop() {
		s, err := r.Open("long", Options{})
		r.must(err)
		for range s.Between(0, s.Seq()) {
		}
		b.ReportMetric(heap()-before, "MiB-held")
		s.Close()
	}
}
