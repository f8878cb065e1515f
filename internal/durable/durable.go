// Package durable writes tenon's own files so that a crash leaves the old
// content or the new. They are readable by their owner alone.
package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/permissions/fsync"
)

// WriteFile replaces the file at path with data, and syncs it and its folder.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := MakeDir(dir); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil {
		err = fsync.File(temp)
	}
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	return SyncDir(dir)
}

// AppendLine adds a line to the file at path, which it creates if need be. It makes one write, so
// the lines of several processes do not mix. It waits for no disk, so a power cut may lose the line.
func AppendLine(path, line string) error {
	return appendLine(path, line, func(*os.File) error { return nil })
}

// CommitLine is AppendLine, and syncs the file and its folder.
func CommitLine(path, line string) error {
	return appendLine(path, line, func(f *os.File) error {
		return errors.Join(fsync.File(f), SyncDir(filepath.Dir(path)))
	})
}

func appendLine(path, line string, then func(*os.File) error) error {
	if err := MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	if err == nil {
		err = then(f)
	}
	return errors.Join(err, f.Close())
}

// Exclusive calls f while no other process or goroutine does so for the folder, which it creates.
// So f can read a file there and write it back, and lose nobody's change. A kill frees the lock.
func Exclusive(dir string, f func() error) error {
	if err := MakeDir(dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// IsLocked reports whether any process holds the lock on a file. To find out, it takes that lock for an instant.
func IsLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// MakeDir creates a folder and those above it, and syncs the name of each.
func MakeDir(dir string) error {
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return &os.PathError{Op: "mkdir", Path: dir, Err: syscall.ENOTDIR}
	}
	if err == nil || filepath.Dir(dir) == dir {
		return err
	}
	if err := MakeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return SyncDir(filepath.Dir(dir))
}

// SyncDir makes the names in a folder durable, where the system can.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return fsync.Dir(f)
}
