package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/redact"
)

const (
	maxExport         = 256 << 20     // bytes of JSON
	maxExportedOutput = maxExport / 2 // bytes of long results in it
)

// Export returns a function that writes a session as the JSON that Import takes, with its secrets masked and
// without the content of secret files. So a session that is past the limit is refused before anything is written.
// It holds one blob at a time. Like Read, it changes nothing.
func (a *Archive) Export(id string) (write func(io.Writer) error, err error) {
	tooLong := fmt.Errorf("session %s is over the limit of %d MiB for an export; "+
		"copy its journal and its folder from %s instead", id, maxExport>>20, a.store.Dir)
	j, err := a.store.Open(id)
	if err != nil {
		return nil, err
	}
	if j.Size() > maxExport {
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
		data, err := j.Get(name) // a file that was only read has a hash and no blob
		return data, err == nil
	}
	if blobsExceedLimit(b.Records, find) {
		return nil, tooLong
	}
	b.Spills, err = j.Spills(b.Records, maxExportedOutput)
	if err != nil {
		return nil, err
	}

	var size byteCount
	var names []string
	storedAs := map[string]string{}
	a.maskBlobs(b.Records, find, func(name, was string, data []byte) {
		if storedAs[name] == "" { // masking can make two blobs the same
			names = append(names, name)
			storedAs[name] = was
			size += byteCount(base64.StdEncoding.EncodedLen(len(data)))
		}
	})
	b.MaskSpills(a.cfg.Secrets.Mask)
	if err := b.Encode(&size, names, func(string) ([]byte, error) { return nil, nil }); err != nil {
		return nil, err
	}
	if size > maxExport {
		return nil, tooLong
	}
	return func(to io.Writer) error {
		return b.Encode(to, names, func(name string) ([]byte, error) { return a.maskedBlob(j, name, storedAs[name]) })
	}, nil
}

// byteCount counts what is written to it.
type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

func mayBeBlob(s string) bool { return len(s) == 2*sha256.Size }

// blobsExceedLimit reports whether the blobs alone are too much for an export.
// It masks none, which is the slow part, and reads none past the limit.
func blobsExceedLimit(records []event.Record, find func(name string) ([]byte, bool)) bool {
	size := 0
	counted := map[string]bool{}
	redact.Strings(records, func(s string) string {
		if mayBeBlob(s) && !counted[s] && size <= maxExport {
			counted[s] = true
			data, _ := find(s)
			size += base64.StdEncoding.EncodedLen(len(data))
		}
		return s
	})
	return size > maxExport
}

// maskBlobs masks each blob that the records name, and hands it to keep. A blob
// that masking changes has a new name, in the records too.
func (a *Archive) maskBlobs(
	records []event.Record, find func(name string) ([]byte, bool), keep func(name, was string, data []byte),
) {
	renamed := map[string]string{}
	redact.Strings(records, func(s string) string {
		if mayBeBlob(s) && renamed[s] == "" {
			if data, ok := find(s); ok {
				data = redact.Blob(a.cfg.Secrets, data)
				renamed[s] = event.Hash(data)
				keep(renamed[s], s, data)
			}
		}
		return cmp.Or(renamed[s], s)
	})
}

// maskedBlob gives again what maskBlobs made of a blob.
func (a *Archive) maskedBlob(j *journal.Journal, name, was string) ([]byte, error) {
	data, err := j.Get(was)
	if err == nil && name != was {
		data = redact.Blob(a.cfg.Secrets, data)
	}
	if err != nil || event.Hash(data) != name {
		return nil, fmt.Errorf("snapshot %.12s of session %s changed as it was exported; export it again", was, j.ID)
	}
	return data, nil
}
