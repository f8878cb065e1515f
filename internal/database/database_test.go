package database

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

func TestWritersShareAPrivateFileWithAnOddName(t *testing.T) {
	name := "a b#%41&é'"
	if runtime.GOOS != "windows" {
		name += "?mode=ro"
	}
	path := filepath.Join(t.TempDir(), name, name)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			db, err := Open(path)
			if err == nil {
				defer db.Close()
				_, err = db.Exec("CREATE TABLE IF NOT EXISTS t (n); INSERT INTO t VALUES (1)")
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var rows int
	if err := db.QueryRow("SELECT count(*) FROM t").Scan(&rows); err != nil || rows != 4 {
		t.Errorf("there are %d rows: %v", rows, err)
	}
	if info, err := os.Stat(
		path,
	); err != nil || info.Size() == 0 ||
		runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
}

func TestACommitAsksForAFullSync(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "a.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var full bool
	if err := db.QueryRow("PRAGMA fullfsync").Scan(&full); err != nil || !full {
		t.Errorf("fullfsync is %v: %v", full, err)
	}
}
