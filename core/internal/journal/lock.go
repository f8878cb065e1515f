package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/durable"
)

// lockTimeout outlasts another process that holds the lock only for an instant, as to change a setting.
const lockTimeout = 200 * time.Millisecond

// Locked reports whether this process holds the lock.
func (j *Journal) Locked() bool { return j.lock != nil }

// Lock takes the session, with a lock that dies with the process.
func (j *Journal) Lock() error { return j.lockWithin(lockTimeout) }

// TryLock is Lock without the wait.
func (j *Journal) TryLock() error { return j.lockWithin(0) }

func (j *Journal) lockWithin(timeout time.Duration) error {
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		return j.unknown()
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return j.failed(err)
	}
	lock := flock.New(filepath.Join(j.dir, "lock"), flock.SetPermissions(0o600))
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err := tryLock(ctx, lock)
	if errors.Is(err, ErrBusy) {
		return fmt.Errorf(`session %s is %w in %s; wait for its turn to end, or cancel it there or with "tenon attach"`,
			j.ID, ErrBusy, j.Holder())
	}
	if err != nil {
		return j.failed(err)
	}
	j.lock = lock
	owner := fmt.Sprintf("%s (process %d)", j.store.Owner, os.Getpid())
	if was, _ := os.ReadFile(j.ownerFile()); string(was) != owner {
		_ = os.WriteFile(j.ownerFile(), []byte(owner), 0o600) // only for messages
	}
	if err := j.openFile(os.O_RDWR); err != nil {
		j.Unlock()
		return err
	}
	return nil
}

func (j *Journal) ownerFile() string { return filepath.Join(j.dir, "owner") }

// Holder names the process that last took the lock. It is safe for concurrent use.
func (j *Journal) Holder() string {
	owner, _ := os.ReadFile(j.ownerFile())
	if len(owner) == 0 {
		return "another process"
	}
	return fmt.Sprintf("%.80s", owner)
}

// Dir is the session's own folder, which only the user can enter. It may not exist yet.
func (j *Journal) Dir() string { return j.dir }

// tryLock tries until ctx ends and then once more, since on a starved machine that may be the first try.
func tryLock(ctx context.Context, lock *flock.Flock) error {
	got, err := lock.TryLockContext(ctx, lockTimeout/20)
	if errors.Is(err, context.DeadlineExceeded) {
		got, err = lock.TryLock()
	}
	if err == nil && !got {
		return ErrBusy
	}
	return err
}

func (j *Journal) openFile(flag int) error {
	f, err := os.OpenFile(j.path, flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return j.unknown()
	}
	if err != nil {
		return j.failed(err)
	}
	j.file = f
	if j.store.Wrap != nil {
		j.file = j.store.Wrap(f)
	}
	info, err := f.Stat()
	if err != nil {
		return j.failed(err)
	}
	if j.identity != nil && (!os.SameFile(info, j.identity) || info.Size() < j.size) {
		return fmt.Errorf("session %s was repaired or rewritten since it was opened here; open it again", j.ID)
	}
	j.identity = info
	return nil
}

// Unlock lets go of the session and of its file.
func (j *Journal) Unlock() {
	j.closeFile()
	if j.lock != nil {
		_ = j.lock.Unlock() // closing the descriptor frees it in any case
		j.lock = nil
	}
}

func (j *Journal) closeFile() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// Busy reports whether a process holds the lock. It takes the lock for an instant, which lockTimeout covers.
func (j *Journal) Busy() bool { return durable.IsLocked(filepath.Join(j.dir, "lock")) }
