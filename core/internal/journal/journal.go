package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/permissions/fsync"
)

// Journal is one session's file. Read and Append need the lock, which is
// held only while there is work, so an idle session is free for another process.
// Only the blob methods and those of past.go are safe for concurrent use.
type Journal struct {
	ID    string
	store *Store
	path  string
	dir   string

	checkpoints func() *checkpoint.Store // opened when it is first needed

	lock      *flock.Flock
	file      File
	identity  fs.FileInfo // of the file as it was first opened, to notice when another takes its place
	dirSynced bool        // the file's name is known to be on disk

	size    int64 // bytes that hold the records read or written so far
	seq     int
	unended bool // the last record is whole but lacks its newline
	torn    bool // there are bytes past size that are no record

	past past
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
	blank := 0 // bytes of blank lines, which count with the line after them
	for number := j.seq + 1; ; number++ {
		raw, err := in.ReadBytes('\n')
		line := Line{Number: number, size: blank + len(raw), ended: err == nil}
		if err != nil && !errors.Is(err, io.EOF) {
			line.Err = err
			yield(line)
			return
		}
		raw = trim(raw)
		if len(raw) == 0 && line.ended {
			blank = line.size
			continue
		}
		line.Record, line.Err = decode(raw)
		if line.Err != nil && number == 1 && newerHeader(raw) {
			line.Err = ErrNewer
		}
		// Zeros where a line should begin are what a power cut leaves of a write that was
		// not synced. Zeros inside a line may have wiped out an intent that was.
		wiped := len(raw) > 0 && raw[0] != 0 && bytes.IndexByte(raw, 0) > 0
		if !line.ended && line.Err != nil && !errors.Is(line.Err, ErrNewer) && !wiped {
			j.torn = line.size > 0
			return
		}
		blank = 0
		if !yield(line) {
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
		j.past.add(j.size, j.size+int64(line.size), line.Record)
		j.size += int64(line.size)
		j.seq++
		j.unended = !line.ended
	}
	if j.seq == 0 {
		return j.Damaged(1, errors.New("the header is missing"))
	}
	return nil
}

// Damaged is the error for a line that cannot be used.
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
	_, err = j.file.WriteAt(data, j.size)
	if err == nil && sync {
		err = j.sync()
	}
	if err != nil {
		return nil, j.failed(err)
	}
	j.past.add(j.size, j.size+int64(len(data)), records...)
	j.size += int64(len(data))
	j.seq += len(records)
	j.unended = false
	return records, nil
}

func (j *Journal) sync() error {
	if err := fsync.File(j.file); err != nil || j.dirSynced {
		return err
	}
	if err := durable.SyncDir(j.store.Dir); err != nil {
		return err
	}
	// Create may have made these two folders as well. If they were there before, they may not be ours to open.
	_ = durable.SyncDir(filepath.Dir(j.store.Dir))
	_ = durable.SyncDir(filepath.Dir(filepath.Dir(j.store.Dir)))
	j.dirSynced = true
	return nil
}

func (j *Journal) stamp(bodies []event.Body) []event.Record {
	records := make([]event.Record, len(bodies))
	at := now()
	for i, body := range bodies {
		records[i] = event.Record{Seq: j.seq + 1 + i, Time: at, Body: body}
	}
	return records
}

func (j *Journal) failed(err error) error {
	return fmt.Errorf("session %s cannot be saved: %w; make room, or mend the folder", j.ID, err)
}
