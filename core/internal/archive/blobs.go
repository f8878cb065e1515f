package archive

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/redact"
)

// finder returns a blob by its name, if there is one. A file that was only read has a hash and no blob.
type finder func(name string) ([]byte, bool)

// namedBlobs lists each string of the records that may name a blob, once.
func namedBlobs(records []event.Record) (names []string) {
	listed := map[string]bool{}
	redact.Strings(records, func(s string) string {
		if len(s) == 2*sha256.Size && !listed[s] {
			listed[s] = true
			names = append(names, s)
		}
		return s
	})
	return names
}

// imagesOf has the names of the blobs that are images.
func imagesOf(records []event.Record) map[string]bool {
	images := map[string]bool{}
	for _, r := range records {
		var parts []event.Part
		switch b := r.Body.(type) {
		case event.Prompt:
			parts = b.Parts
		case event.Steer:
			parts = b.Parts
		case event.Queued:
			parts = b.Prompt.Parts
		case event.Result:
			parts = b.Images
		}
		for _, part := range parts {
			images[part.Image] = true
		}
	}
	return images
}

// maskBlobs masks each blob that the records name, and shows it to visit. It keeps none of them in memory.
// A blob that masking changes has a new name, in the records too.
func (a *Archive) maskBlobs(
	records []event.Record, find finder, visit func(blob journal.Blob, data []byte),
) (blobs []journal.Blob) {
	images := imagesOf(records)
	renamed := map[string]string{}
	listed := map[string]bool{} // masking can make two blobs the same
	for _, was := range namedBlobs(records) {
		data, ok := find(was)
		if !ok {
			continue
		}
		data = redact.Blob(a.cfg.Secrets, data)
		name := event.Hash(data)
		renamed[was] = name
		if listed[name] {
			continue
		}
		listed[name] = true
		read := func() ([]byte, error) { return a.maskedBlob(find, name, was) }
		blob := journal.Blob{Name: name, InPieces: journal.InPieces(data, images[was]), Read: read}
		blobs = append(blobs, blob)
		visit(blob, data)
	}
	redact.Strings(records, func(s string) string { return cmp.Or(renamed[s], s) })
	return blobs
}

// maskedBlob gives again what maskBlobs made of a blob.
func (a *Archive) maskedBlob(find finder, name, was string) ([]byte, error) {
	data, ok := find(was)
	if ok && name != was {
		data = redact.Blob(a.cfg.Secrets, data)
		ok = event.Hash(data) == name
	}
	if !ok {
		return nil, fmt.Errorf("snapshot %.12s changed as it was read; try again", was)
	}
	return data, nil
}
