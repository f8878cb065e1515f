package transcript

import (
	"iter"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// Replay is Add for many records, but tells view of each run of a reply's text as one piece.
// Most of a long session's records are such pieces, and an editor is sent a message for each.
func (t *Transcript) Replay(records iter.Seq[event.Record], view View) {
	var first, last event.Record // of the run, if there is one
	var text strings.Builder
	endRun := func() {
		if run, ok := first.Body.(event.Text); ok {
			run.Text = text.String()
			first.Body = run
			t.Add(first, view)
			t.Seq, t.Time = last.Seq, last.Time
		}
		first.Body = nil
		text.Reset()
	}
	for r := range records {
		piece, isText := r.Body.(event.Text)
		run, inRun := first.Body.(event.Text)
		if !isText {
			endRun()
			t.Add(r, view)
			continue
		}
		if !inRun || piece.Thought != run.Thought {
			endRun()
			first = r
		}
		last = r
		text.WriteString(piece.Text)
	}
	endRun()
}
