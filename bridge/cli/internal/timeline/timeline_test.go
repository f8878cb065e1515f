package timeline

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fake"
)

func TestATurnShowsItsCallsDetailsAndAllThatItSpent(t *testing.T) {
	var records []event.Record
	for _, body := range []event.Body{
		event.Header{},
		event.Prompt{},
		event.Reply{Usage: event.Usage{Input: 100, Output: 10}},
		event.Judged{Action: event.Action{Title: "Commit", Detail: "Mend the parser"}},
		event.Spent{On: "a summary", Usage: event.Usage{Input: 20, Output: 2, Cost: 0.5}},
		event.End{Reason: event.Done},
	} {
		records = append(records, event.Record{Body: body})
	}
	var out strings.Builder
	Text(&out, "id", core.Stored{Records: slices.Values(records)}, false)
	fake.Has(t, out.String(), "Mend the parser", "a summary; 20 in, 2 out, $0.50", "120 in, 12 out, $0.50")
}
