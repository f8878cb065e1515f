// Package journal keeps sessions on disk: for each an append-only file of
// checksummed records, and a folder with its blobs and its lock. It knows the
// shape of a line and nothing of what records mean.
package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
)

const (
	extension = ".jsonl"
	idLength  = 16
)

// ErrUnknown says that there is no such session.
var ErrUnknown = errors.New("there is no such session")

// ErrBusy says that a session is in use.
var ErrBusy = errors.New("busy")

// File is what a journal needs of a file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
	Truncate(size int64) error
	Stat() (fs.FileInfo, error)
}

// Store is a folder of sessions.
type Store struct {
	Dir   string
	Owner string // what another process is told while this one holds a lock
	// Wrap, if set, stands between a journal and its file, as a failing disk does.
	Wrap func(File) File
}

// Create starts a journal with records that need not be durable yet. An empty id is made up.
// With one that is given the file comes whole or not at all, since it may be asked for again.
func (s *Store) Create(id string, bodies ...event.Body) (*Journal, []event.Record, error) {
	j := s.fresh()
	write := func(path string, data []byte) error { return os.WriteFile(path, data, 0o600) }
	if id != "" {
		if !validID(id) {
			return nil, nil, fmt.Errorf("%.80q cannot name a session; use up to 64 of a-z, 0-9 and -", id)
		}
		j = s.journal(id)
		if j.exists() {
			return nil, nil, fmt.Errorf("session %s: %w", id, fs.ErrExist)
		}
		write = durable.WriteFile
	}
	records := j.stamp(bodies)
	data, err := encodeAll(records)
	if err == nil {
		err = os.MkdirAll(s.Dir, 0o700)
	}
	if err == nil {
		err = write(j.path, data)
	}
	if err == nil {
		j.identity, err = os.Stat(j.path)
	}
	if err != nil {
		_ = os.Remove(j.path)
		return nil, nil, fmt.Errorf(
			"cannot start a session: %w; make room in that folder, or set TENON_HOME to another", err)
	}
	j.size = int64(len(data))
	j.seq = len(records)
	j.past.add(0, j.size, records...)
	return j, records, nil
}

func (s *Store) fresh() *Journal {
	var id [idLength / 2]byte
	rand.Read(id[:])
	return s.journal(hex.EncodeToString(id[:]))
}

func (s *Store) journal(id string) *Journal {
	j := &Journal{ID: id, store: s, path: filepath.Join(s.Dir, id+extension), dir: filepath.Join(s.Dir, id)}
	j.past.maxTail = maxTail
	j.checkpoints = sync.OnceValue(j.openCheckpoints)
	return j
}

// Open finds a session's journal, and reads none of it.
func (s *Store) Open(id string) (*Journal, error) {
	j := s.journal(id)
	if !validID(id) {
		return nil, j.unknown()
	}
	if _, err := os.Stat(j.path); errors.Is(err, fs.ErrNotExist) {
		return nil, j.unknown()
	}
	return j, nil
}

func validID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz-") == ""
}

func (j *Journal) unknown() error {
	return fmt.Errorf(`session %.80q: %w in %s; "tenon sessions list" shows those there are`,
		j.ID, ErrUnknown, j.store.Dir)
}

// Fork makes a new session of records, which it renumbers, with j's blobs.
func (j *Journal) Fork(records []event.Record) (id string, err error) {
	fork := j.store.fresh()
	err = j.shareBlobs(fork)
	if err == nil {
		err = fork.writeWhole(records)
	}
	if err != nil {
		_ = os.RemoveAll(fork.dir)
		return "", fmt.Errorf("cannot fork session %s: %w", j.ID, err)
	}
	return fork.ID, nil
}

// Replace puts records in the place of the journal, which it keeps under the
// name that it returns. The lock must be held.
func (j *Journal) Replace(records []event.Record) (kept string, err error) {
	original, err := os.ReadFile(j.path)
	if err != nil {
		return "", err
	}
	kept = filepath.Join(j.dir, "damaged-"+event.Hash(original)[:8]+extension)
	if err := durable.WriteFile(kept, original); err != nil {
		return "", err
	}
	return kept, j.writeWhole(records)
}

// Rewrite puts records in the place of the journal's, in one step, and keeps its age. The lock must be held.
func (j *Journal) Rewrite(records []event.Record) error {
	updated := j.Summary().Updated
	j.closeFile() // Windows replaces no file that is open
	if err := j.writeWhole(records); err != nil {
		return j.failed(err)
	}
	return os.Chtimes(j.path, time.Time{}, updated)
}

func (j *Journal) writeWhole(records []event.Record) error {
	for i := range records {
		records[i].Seq = i + 1
		if records[i].Time.IsZero() {
			records[i].Time = now()
		}
	}
	data, err := encodeAll(records)
	if err != nil {
		return err
	}
	if err := j.noteLastTitle(records); err != nil {
		return err
	}
	return durable.WriteFile(j.path, data)
}

func encodeAll(records []event.Record) ([]byte, error) {
	var buf bytes.Buffer
	for _, r := range records {
		if err := encode(&buf, r); err != nil {
			return nil, err
		}
	}
	return buf.Bytes(), nil
}

// IndexDir is for what is made from the journals, and can be made again.
func (s *Store) IndexDir() string { return filepath.Join(s.Dir, ".index") }

// BoardsDir is where the sessions of each checkout tell each other of their work.
func (j *Journal) BoardsDir() string { return filepath.Join(j.store.Dir, ".boards") }

// Sibling is another session of the same store. It need not exist.
func (j *Journal) Sibling(id string) *Journal { return j.store.journal(id) }

// Delete removes the session, whose lock must be held, and lets go of that.
func (j *Journal) Delete() error {
	prompted := j.Summary().Title != ""
	checkpoints := j.Checkpoints() // while the header is there to say which they are
	j.closeFile()
	err := os.Remove(j.path)
	j.Unlock()
	if err != nil {
		return err
	}
	// The journal goes first, so that an index made from here on cannot hold its text.
	if prompted {
		err = os.RemoveAll(j.store.IndexDir())
	}
	return errors.Join(err, os.RemoveAll(j.dir), checkpoints.Forget())
}
