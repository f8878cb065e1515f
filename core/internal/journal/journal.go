package journal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
)

// lockPatience covers another process that holds the lock only to load the session.
const lockPatience = 200 * time.Millisecond

// Journal is one session's file. Reading and appending need the lock, which is
// held only while there is work, so an idle session is free for another process.
// Only the blob methods are safe for concurrent use.
type Journal struct {
	ID    string
	store *Store
	path  string
	dir   string

	lock     *flock.Flock
	file     File
	identity fs.FileInfo
	named    bool // the file's name is known to be durable

	size    int64 // bytes that hold the records read or written so far
	seq     int
	unended bool // the last record is whole but lacks its newline
	torn    bool // there are bytes past size that are no record
}

// Locked reports whether this process holds the lock.
func (j *Journal) Locked() bool { return j.lock != nil }

// Lock takes the session, with a lock that dies with the process.
func (j *Journal) Lock() error {
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		return j.unknown()
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return j.failed(err)
	}
	lock := flock.New(filepath.Join(j.dir, "lock"), flock.SetPermissions(0o600))
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	ownerFile := filepath.Join(j.dir, "owner")
	if err := seize(ctx, lock); errors.Is(err, ErrBusy) {
		owner, _ := os.ReadFile(ownerFile)
		if len(owner) == 0 {
			owner = []byte("another process")
		}
		return fmt.Errorf("session %s is %w in %.80s; wait for its turn to end, or cancel it there", j.ID, ErrBusy, owner)
	} else if err != nil {
		return j.failed(err)
	}
	j.lock = lock
	owner := fmt.Sprintf("%s (process %d)", j.store.Owner, os.Getpid())
	if was, _ := os.ReadFile(ownerFile); string(was) != owner {
		_ = os.WriteFile(ownerFile, []byte(owner), 0o600) // only for the message above
	}
	if err := j.openFile(); err != nil {
		j.Unlock()
		return err
	}
	return nil
}

// seize tries a lock until patience ends and then once more, since on a starved machine that may be the first try.
func seize(patience context.Context, lock *flock.Flock) error {
	got, err := lock.TryLockContext(patience, lockPatience/20)
	if errors.Is(err, context.DeadlineExceeded) {
		got, err = lock.TryLock()
	}
	if err == nil && !got {
		return ErrBusy
	}
	return err
}

func (j *Journal) openFile() error {
	f, err := os.OpenFile(j.path, os.O_RDWR, 0)
	if err != nil {
		return j.failed(err)
	}
	if j.file = f; j.store.Wrap != nil {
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

// Line is a line of the file with the record that it holds, or why it holds none.
type Line struct {
	Number int
	Record event.Record
	Err    error
	size   int
	ended  bool
}

// Lines yields what is past the part already read, damaged or not. A last line
// that has no newline and does not verify is a torn write, and is left out.
func (j *Journal) Lines(yield func(Line) bool) {
	in := bufio.NewReaderSize(io.NewSectionReader(j.file, j.size, math.MaxInt64-j.size), 32<<10)
	blank := 0
	for number := j.seq + 1; ; number++ {
		raw, err := in.ReadBytes('\n')
		line := Line{Number: number, size: blank + len(raw), ended: err == nil}
		if err != nil && !errors.Is(err, io.EOF) {
			line.Err = err
			yield(line)
			return
		}
		if raw = trim(raw); len(raw) == 0 && line.ended {
			blank = line.size
			continue
		}
		if line.Record, line.Err = decode(raw); line.Err != nil && number == 1 && newerHeader(raw) {
			line.Err = ErrNewer
		}
		// Zeros where a line should begin are what a power cut leaves of a write that was
		// not synced. Zeros inside a line may have wiped out an intent that was.
		wiped := len(raw) > 0 && raw[0] != 0 && bytes.IndexByte(raw, 0) > 0
		if !line.ended && line.Err != nil && !errors.Is(line.Err, ErrNewer) && !wiped {
			j.torn = line.size > 0
			return
		}
		if blank = 0; !yield(line) {
			return
		}
	}
}

// Read passes on each record that this process has neither read nor written yet.
// It stops at the first line that is damaged, or that apply refuses.
func (j *Journal) Read(apply func(event.Record) error) error {
	for line := range j.Lines {
		err := line.Err
		if err == nil && line.Record.Seq != j.seq+1 {
			err = fmt.Errorf("it holds record %d where %d belongs", line.Record.Seq, j.seq+1)
		}
		if err == nil {
			err = apply(line.Record)
		}
		if err != nil {
			return j.Damaged(line.Number, err)
		}
		j.size, j.seq, j.unended = j.size+int64(line.size), j.seq+1, !line.ended
	}
	if j.seq == 0 {
		return j.Damaged(1, errors.New("the header is missing"))
	}
	return nil
}

// Damaged words what is wrong with a line.
func (j *Journal) Damaged(line int, err error) error {
	if errors.Is(err, ErrNewer) {
		return fmt.Errorf("session %s is left untouched: %w", j.ID, err)
	}
	return fmt.Errorf(`%s, line %d, is damaged: %w; run "tenon sessions repair %s"`, j.path, line, err, j.ID)
}

// Append writes records with one write, and syncs them if asked to. After an
// error the journal must be unlocked: some of them may have reached the file,
// and the next Read finds out which, as it does after a crash.
func (j *Journal) Append(sync bool, bodies ...event.Body) ([]event.Record, error) {
	records := j.stamp(bodies)
	data, err := encodeAll(records)
	if err != nil {
		return nil, j.failed(err)
	}
	if j.torn {
		if err := j.file.Truncate(j.size); err != nil {
			return nil, j.failed(err)
		}
		j.torn = false
	}
	if j.unended {
		data = append([]byte("\n"), data...)
	}
	if _, err = j.file.WriteAt(data, j.size); err == nil && sync {
		err = j.sync()
	}
	if err != nil {
		return nil, j.failed(err)
	}
	j.size, j.seq, j.unended = j.size+int64(len(data)), j.seq+len(records), false
	return records, nil
}

func (j *Journal) sync() error {
	if err := j.file.Sync(); err != nil || j.named {
		return err
	}
	if err := durable.SyncDir(j.store.Dir); err != nil {
		return err
	}
	// Create may have made these two as well. They need not be ours to open.
	_ = durable.SyncDir(filepath.Dir(j.store.Dir))
	_ = durable.SyncDir(filepath.Dir(filepath.Dir(j.store.Dir)))
	j.named = true
	return nil
}

func (j *Journal) stamp(bodies []event.Body) []event.Record {
	records, at := make([]event.Record, len(bodies)), now()
	for i, body := range bodies {
		records[i] = event.Record{Seq: j.seq + 1 + i, Time: at, Body: body}
	}
	return records
}

func (j *Journal) failed(err error) error {
	return fmt.Errorf("session %s cannot be saved: %w; make room, or mend the folder", j.ID, err)
}
