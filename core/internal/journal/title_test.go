package journal

import (
	"testing"

	"github.com/tenon/tenon/core/event"
)

func TestASummaryHasTheTitleThatTheUserChose(t *testing.T) {
	store := &Store{Dir: t.TempDir()}
	j, _, err := store.Create("", event.Header{Format: Format}, event.Title{Text: "first"})
	if err != nil {
		t.Fatal(err)
	}
	if err := j.NoteTitle("chosen"); err != nil {
		t.Fatal(err)
	}
	if title := j.Summary().Title; title != "chosen" {
		t.Errorf("the title is %q", title)
	}
}
