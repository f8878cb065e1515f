package journal

import (
	"bufio"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/core/event"
)

// Summary is what List says of the session.
func (j *Journal) Summary() Summary { return j.store.summary(j.ID, bufio.NewReader(nil)) }

// Rewrite puts records in the place of the journal's, in one step, and keeps its age. The lock must be held.
func (j *Journal) Rewrite(records []event.Record) error {
	updated := j.Summary().Updated
	j.closeFile() // Windows replaces no file that is open
	if err := j.writeWhole(records); err != nil {
		return j.failed(err)
	}
	return os.Chtimes(j.path, time.Time{}, updated)
}

// Sibling is another session of the same store. It need not exist.
func (j *Journal) Sibling(id string) *Journal { return j.store.journal(id) }

// BoardsDir is where the sessions of each checkout tell each other of their work.
func (j *Journal) BoardsDir() string { return filepath.Join(j.store.Dir, ".boards") }
