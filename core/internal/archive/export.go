package archive

import (
	"fmt"
	"io"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
)

// maxExportedOutput is how many bytes of long results an export holds.
const maxExportedOutput = journal.MaxBundle / 2

// Export returns a function that writes a session as the JSON that Import takes, with its secrets masked and
// without the content of secret files. So a session that is past the limit is refused before anything is written.
// It holds one blob at a time. Like Read, it changes nothing.
func (a *Archive) Export(id string) (write func(io.Writer) error, err error) {
	tooLong := fmt.Errorf("session %s is over the limit of %d MiB for an export, or of %d GiB for all the versions "+
		"of its files; copy its journal and its folder from %s instead",
		id, journal.MaxBundle>>20, journal.MaxBlobs>>30, a.store.Dir)
	j, err := a.store.Open(id)
	if err != nil {
		return nil, err
	}
	if j.Size() > journal.MaxBundle {
		return nil, tooLong
	}
	stored, err := a.Read(id)
	if err != nil {
		return nil, err
	}
	b := journal.Bundle{ID: id}
	for records, err := range stored.journal.Between(0, stored.Seq) {
		if err != nil {
			return nil, err
		}
		b.Records = append(b.Records, records...)
	}
	stored.survey.Mask(a.cfg.Secrets, b.Records)
	find := func(name string) ([]byte, bool) {
		if stored.survey.IsSecret(name) {
			return nil, false
		}
		data, err := j.Get(name)
		return data, err == nil
	}
	if blobsExceedLimit(b.Records, find) {
		return nil, tooLong
	}
	b.Spills, err = j.Spills(b.Records, maxExportedOutput)
	if err != nil {
		return nil, err
	}

	var meter journal.Meter
	blobs := a.maskBlobs(b.Records, find, func(blob journal.Blob, data []byte) { meter.Add(data, blob.InPieces) })
	b.MaskSpills(a.cfg.Secrets.Mask)
	var rest byteCount
	if err := b.Encode(&rest, nil); err != nil {
		return nil, err
	}
	meter.Encoded += int64(rest)
	if meter.IsOver() {
		return nil, tooLong
	}
	return func(to io.Writer) error { return b.Encode(to, blobs) }, nil
}

// byteCount counts what is written to it.
type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// blobsExceedLimit reports whether the blobs alone are too much for an export.
// It masks none, which is the slow part, and reads none past the limit.
func blobsExceedLimit(records []event.Record, find finder) bool {
	images := imagesOf(records)
	var meter journal.Meter
	for _, name := range namedBlobs(records) {
		if data, ok := find(name); ok {
			meter.Add(data, journal.InPieces(data, images[name]))
		}
		if meter.IsOver() {
			return true
		}
	}
	return false
}
