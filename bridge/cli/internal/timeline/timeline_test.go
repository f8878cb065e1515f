package timeline

import (
	"testing"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fake"
)

func TestATurnShowsItsCallsDetailsAndAllThatItSpent(t *testing.T) {
	var s core.Stored
	for _, body := range []event.Body{
		event.Header{},
		event.Prompt{},
		event.Reply{Usage: event.Usage{Input: 100, Output: 10}},
		event.Judged{Action: event.Action{Title: "Commit", Detail: "Mend the parser"}},
		event.Spent{On: "a summary", Usage: event.Usage{Input: 20, Output: 2, Cost: 0.5}},
		event.End{Reason: event.Done},
	} {
		s.Records = append(s.Records, event.Record{Body: body})
	}
	fake.Has(t, Text("id", s, false), "Mend the parser", "a summary; 20 in, 2 out, $0.50", "120 in, 12 out, $0.50")
}
