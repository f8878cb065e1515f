package history

import (
	"strings"
	"testing"
)

func TestASecretCanBeNeitherFoundNorReopened(t *testing.T) {
	h := History{
		Entries: func(yield func(Entry, error) bool) { yield(Entry{ID: "a", Text: "the key is hunter2hunter2"}, nil) },
		Mask:    func(s string) string { return strings.ReplaceAll(s, "hunter2hunter2", "[masked]") },
	}
	if found, _ := h.Search(t.Context(), "hunter2", 1); found.Count > 0 {
		t.Errorf("a part of the secret finds %+v", found)
	}
	found, _ := h.Search(t.Context(), "key", 1)
	opened, _ := h.Open("a")
	if found.Count != 1 || found.First[0].Text != "the key is [masked]" || opened.Text != found.First[0].Text {
		t.Errorf("found %+v, and opened %+v", found, opened)
	}
}
