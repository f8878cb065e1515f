//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// hold marks a temporary folder as in use until release, or until this process ends, however it ends.
// It fails where the folder is another's, or is held already, or the file system has no locks.
func hold(dir string) (release func(), held bool) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return func() {}, false
	}
	var stat syscall.Stat_t
	fd := int(f.Fd())
	return func() { f.Close() }, syscall.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Geteuid() && syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// sweep removes the temporary folders of a tenon that was killed. A new one may be about to be held, and stays.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // what is missed now goes another time
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix) {
			continue
		} else if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		release, held := hold(dir)
		if held {
			_ = os.RemoveAll(dir)
		}
		release()
	}
}
