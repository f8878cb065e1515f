package cli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/fake"
)

func TestARunningSessionCanBeReadButNotDeleted(t *testing.T) {
	w := world(t)
	e := w.Edit(fake.EditorOptions{})
	e.Start(w.Model.Script(fake.Call("list_dir", args{}), fake.Stall("So far")))
	e.UntilSaid("So far")
	journal := filepath.Join("..", "state", "sessions", e.Session+".jsonl")
	before := w.Read(journal)

	fake.Has(t, w.Run("", "sessions", "list").Stdout, " running ")
	fake.Has(t, w.Run("", "sessions", "show", e.Session).Stdout, "running", "So far")
	fake.Has(t, w.Run("", "history").Stdout, "list_dir")
	fake.Has(t, w.Run("", "permissions", "explain", "--session", e.Session).Stdout, "  allow: ")
	fake.Has(t, w.Run("", "sessions", "delete", e.Session).Stderr, "is busy")
	fake.Has(t, w.Run("", "sessions", "prune", "--older-than", "0s").Stdout, "Deleted 0 sessions")
	exported := w.Run("", "sessions", "export", e.Session, "--json").Stdout

	e.Kill()
	fake.Has(t, w.Run("", "sessions", "list").Stdout, " interrupted ")
	fake.Has(t, w.Run("", "permissions", "explain", "--session", e.Session).Stdout, "  allow: ")
	fake.Equal(t, "the journal", w.Read(journal), before)
	fake.Has(t, w.Run(exported, "sessions", "import", "-").Stderr, "is now interrupted")
}

func TestHistoryInManyProcessesOverAnIndexOfAnotherVersion(t *testing.T) {
	w := world(t)
	w.Run("", "run", w.Model.Script(fake.Call("list_dir", args{})))
	index := filepath.Join(w.State, "sessions", ".index", "history.db")
	db, err := database.Open(index)
	if err == nil {
		_, err = db.Exec("PRAGMA user_version = 99")
		db.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			got := w.Run("", "history")
			fake.Equal(t, "the calls found", strings.Count(got.Stdout, "list_dir"), 1)
			fake.Equal(t, "the errors", got.Stderr, "")
		})
	}
	wg.Wait()
	if info, err := os.Stat(index); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the index is %v, %v", info, err)
	}
}

func TestHistoryFollowsACallThatWasOpen(t *testing.T) {
	w := world(t)
	w.Run("", "run", w.Model.Script(fake.Call("list_dir", args{})))
	id := latest(w)
	journal := filepath.Join("..", "state", "sessions", id+".jsonl")
	whole := w.Read(journal)
	w.Write(journal, whole[:strings.Index(whole, `"type":"result"`)])
	fake.Has(t, w.Run("", "history", "--status", "open").Stdout, "list_dir")
	w.Write(journal, whole)
	fake.Equal(t, "the open calls", w.Run("", "history", "--status", "open").Stdout, "")
	fake.Equal(t, "the calls", strings.Count(w.Run("", "history").Stdout, id), 1)
}
