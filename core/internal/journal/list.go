package journal

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
)

// summaryBuffer is how many bytes of a journal are read at a time for its summary.
const summaryBuffer = 8 << 10

// Summary is what the start of a journal says of its session.
type Summary struct {
	ID        string
	Workspace string    // empty if the header cannot be read
	Title     string    // empty until the first prompt
	Updated   time.Time // zero if it is not known
	Size      int64
	Checkout  event.Checkout
}

// List returns the sessions, the latest first. It reads
// each only as far as its title, so the time does not depend on their lengths.
func (s *Store) List() ([]Summary, error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []Summary
	in := bufio.NewReaderSize(nil, summaryBuffer)
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), extension)
		if !ok || entry.IsDir() {
			continue
		}
		list = append(list, s.summary(id, in))
	}
	slices.SortFunc(list, func(a, b Summary) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID))
	})
	return list, nil
}

// ListOnly is List for the sessions with these IDs, in their order. It leaves out those that are gone.
func (s *Store) ListOnly(ids []string) (list []Summary) {
	in := bufio.NewReaderSize(nil, summaryBuffer)
	for _, id := range ids {
		if s.journal(id).exists() {
			list = append(list, s.summary(id, in))
		}
	}
	return list
}

func (s *Store) summary(id string, in *bufio.Reader) Summary {
	summary := summarise(filepath.Join(s.Dir, id+extension), in)
	summary.ID = id
	summary.Title = s.listedTitle(id, summary.Title)
	if summary.Updated.After(time.Now()) {
		summary.Updated = s.journal(id).lastPastTime()
	}
	return summary
}

// lastPastTime stands in for a file's time that is in the future, as another machine's clock or a copy
// leaves it. Such a session would pass for the latest however many were used after it.
func (j *Journal) lastPastTime() (last time.Time) {
	_, _ = j.Peek(func(r event.Record) error { // damage leaves the time of what came before it
		if r.Time.Before(time.Now()) {
			last = r.Time
		}
		return nil
	})
	return last
}

func summarise(path string, in *bufio.Reader) (s Summary) {
	const unreadable = "(cannot be read)"
	if info, err := os.Stat(path); err == nil {
		s.Updated = info.ModTime()
		s.Size = info.Size()
	}
	f, err := os.Open(path)
	if err != nil {
		s.Title = unreadable
		return s
	}
	defer f.Close()
	in.Reset(f)
	for {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return s
		}
		if err != nil {
			s.Title = unreadable
			return s
		}
		r, err := decode(trim(line))
		switch b := r.Body.(type) {
		case event.Header:
			s.Workspace, s.Checkout = b.Workspace, b.Checkout
		case event.Title:
			s.Title = cmp.Or(b.Text, unreadable)
			return s
		case event.Prompt: // which a title should have come before
			s.Title = unreadable
			return s
		}
		if err != nil && len(trim(line)) > 0 {
			s.Title = unreadable // unless a later line has it
		}
	}
}

// Summary is what List says of the session.
func (j *Journal) Summary() Summary { return j.store.summary(j.ID, bufio.NewReader(nil)) }
