package durable

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func wantAlone(t *testing.T, path string) {
	t.Helper()
	if entries, err := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || entries[0].Name() != filepath.Base(path) {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestAFileAndItsFoldersAreTheOwnersAlone(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "a", "b", "file")
	write(t, path, "the old content")
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	write(t, path, "new")
	if got, err := os.ReadFile(path); string(got) != "new" {
		t.Errorf("read %q, %v", got, err)
	}
	wantAlone(t, path)
	for ; path != root && runtime.GOOS != "windows"; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v, %v", path, info, err)
		}
	}
}

func TestAWriteThatFailsLeavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "folder")
	write(t, filepath.Join(path, "file"), "kept")
	if err := WriteFile(path, nil); err == nil {
		t.Error("a file replaced a folder")
	}
	wantAlone(t, path)
}

func TestAFileIsNoFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	write(t, path, "")
	for _, dir := range []string{path, filepath.Join(path, "below")} {
		if err := MakeDir(dir); err == nil {
			t.Errorf("made %s", dir)
		}
	}
}

func TestAMissingFolderCannotBeSynced(t *testing.T) {
	if err := SyncDir(filepath.Join(t.TempDir(), "gone")); runtime.GOOS != "windows" && !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWritersAtOnceNeverShowAMixture(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that is open cannot be replaced")
	}
	const size = 64 << 10
	path := filepath.Join(t.TempDir(), "a", "b", "file")
	var writers sync.WaitGroup
	for i := range byte(8) {
		writers.Go(func() {
			if err := WriteFile(path, bytes.Repeat([]byte{i}, size)); err != nil {
				t.Error(err)
			}
			if got, err := os.ReadFile(path); len(got) != size || bytes.Count(got, got[:1]) != size {
				t.Errorf("read a mixture of %d bytes, %v", len(got), err)
			}
		})
	}
	writers.Wait()
	wantAlone(t, path)
}

func TestChangesAtOnceAreAllKept(t *testing.T) {
	const changes = 8
	path := filepath.Join(t.TempDir(), "new", "file")
	var writers sync.WaitGroup
	for range changes {
		writers.Go(func() {
			if err := Exclusive(filepath.Dir(path), func() error {
				old, _ := os.ReadFile(path) // the first finds none
				return WriteFile(path, append(old, 'x'))
			}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := os.ReadFile(path); len(got) != changes {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestLinesAppendedAtOnceAreWholeAndPrivate(t *testing.T) {
	const lines = 8
	path, line := filepath.Join(t.TempDir(), "new", "log"), strings.Repeat("x", 10_000)
	var writers sync.WaitGroup
	for i := range lines {
		add := []func(path, line string) error{AppendLine, CommitLine}[i%2]
		writers.Go(func() {
			if err := add(path, line); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := os.ReadFile(path); string(got) != strings.Repeat(line+"\n", lines) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("it is %v, %v", info, err)
	}
	if err := AppendLine(filepath.Dir(path), line); err == nil {
		t.Error("a folder took a line")
	}
}
