package project

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/fake"
)

func TestTheRegistryIsReadOnceUntilItGrows(t *testing.T) {
	r := Registry{File: filepath.Join(t.TempDir(), "log"), Cache: &Cache{}}
	fake.Equal(t, "adding one", appendLog(r.File, checkout{ID: "a", Notes: "old"}), nil)
	fake.Equal(t, "ageing it", os.Chtimes(r.File, time.Time{}, time.Now().Add(-time.Hour)), nil)
	first := r.readLog().offsets("id", "a")
	if again := r.readLog().offsets("id", "a"); &again[0] != &first[0] {
		t.Error("it was searched again")
	}
	fake.Equal(t, "adding another", appendLog(r.File, checkout{ID: "a", Notes: "new"}), nil)
	latest, _ := r.readLog().last("id", "a")
	fake.Equal(t, "the entry that holds", latest.Notes, "new")
}
