package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
	"github.com/tenon/tenon/internal/durable"
)

// bundleFormat is the version of an export, described in core/internal/archive/README.md. As in a
// journal, a new type of record needs no new version.
// One that has no blob in pieces is written as version 1, which older releases read.
const bundleFormat = 2

// Bundle is a whole session, apart from any store.
type Bundle struct {
	ID      string
	Records []event.Record
	Spills  []string

	// Only one that has been decoded has these.
	Blobs  map[string][]byte   // by name, pieces too
	joined map[string][]string // the names of the pieces of each blob that is in pieces
}

type bundleJSON struct {
	Format  int                           `json:"tenon_export"`
	ID      string                        `json:"id"`
	Records []recordJSON[json.RawMessage] `json:"records"`
	Blobs   map[string][]byte             `json:"blobs,omitempty"`
	Joined  map[string][]string           `json:"joined,omitempty"`
	Spills  []string                      `json:"output,omitempty"`
}

type recordJSON[Data any] struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Type string    `json:"type"`
	Data Data      `json:"data"`
}

// DecodeBundle checks the format, the numbering and the blobs. Whether the records make sense is for the machine.
func DecodeBundle(data []byte) (b Bundle, err error) {
	var file bundleJSON
	err = json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return b, fmt.Errorf("it is not JSON, at line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	switch {
	case file.Format > bundleFormat:
		return b, ErrNewer
	case file.Format < 1:
		return b, errors.New(`it is no exported session: "tenon_export" is missing, or is not a version such as 1`)
	case err != nil:
		return b, fmt.Errorf("it is damaged or was edited: %w", err)
	}
	b = Bundle{ID: file.ID, Blobs: file.Blobs, joined: file.Joined, Spills: file.Spills}
	for i, r := range file.Records {
		body, err := event.Decode(r.Type, r.Data)
		header, _ := body.(event.Header)
		switch {
		case r.Type == "" || r.Time.IsZero() || r.Time.UTC().Year() > 9999 || r.Time.UTC().Year() < 1:
			err = errors.New("it lacks a type or a time")
		case r.Seq != i+1:
			err = fmt.Errorf("its seq is %d, so a record is missing or out of order", r.Seq)
		case errors.Is(err, event.ErrUnknownType):
			err = fmt.Errorf("%w, so the file was edited or %w", err, ErrNewer)
		case header.Format > Format:
			err = ErrNewer
		}
		if err != nil {
			return b, fmt.Errorf("record %d (%.40q): %w", i+1, r.Type, err)
		}
		b.Records = append(b.Records, event.Record{Seq: r.Seq, Time: r.Time.UTC(), Body: body})
	}
	return b, b.checkBlobs()
}

// Add stores a bundle with these blobs as a session that was last used at updated, and returns
// its ID: the bundle's own if that is free. The journal appears last, and whole.
func (s *Store) Add(b Bundle, blobs []Blob, updated time.Time) (id string, err error) {
	if err := durable.MakeDir(s.Dir); err != nil {
		return "", err
	}
	// A short ID could not be told from the start of another. Making the folder claims it.
	j := s.journal(b.ID)
	usable := validID(b.ID) && len(b.ID) >= idLength && !j.exists()
	if usable {
		usable = os.Mkdir(j.dir, 0o700) == nil
	}
	if !usable {
		j = s.fresh()
	}
	header, _ := b.Records[0].Body.(event.Header)
	checkpoints := j.checkpointsOf(header)
	if err := j.fill(b, blobs, checkpoints); err != nil {
		_ = os.RemoveAll(j.dir)
		_ = checkpoints.Forget()
		return "", err
	}
	if updated.Before(time.Now()) {
		_ = os.Chtimes(j.path, updated, updated) // only its place in a list depends on this
	}
	return j.ID, nil
}

func (j *Journal) fill(b Bundle, blobs []Blob, checkpoints *checkpoint.Store) error {
	for _, blob := range blobs {
		if err := j.storeBlob(blob, checkpoints); err != nil {
			return err
		}
	}
	if err := j.storeSpills(b); err != nil {
		return err
	}
	return j.writeWhole(b.Records)
}
