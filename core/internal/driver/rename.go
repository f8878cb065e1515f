package driver

import (
	"errors"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/phrase"
)

// maxTitle is how many characters of a title are kept.
const maxTitle = 200

// Rename gives the session a title, of one line. Its job is done when that is on disk.
type Rename struct{ Title string }

func (r Rename) take(d *Driver, job *Job) error {
	title := phrase.Shorten(phrase.OneLine(d.effects.Clean(r.Title)), maxTitle)
	if title == "" {
		return Invalid(errors.New("the title is empty; give the session a name"))
	}
	if err := d.acquire(); err != nil {
		return err
	}
	if err := d.commit(event.Title{Text: title, Chosen: true}); err != nil {
		return err
	}
	d.finishNow(job, d.journal.NoteTitle(title))
	return nil
}
