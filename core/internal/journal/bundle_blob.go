package journal

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
)

// The versions of a large file are nearly the same, so an export has each as a list of pieces, and each piece once.

const (
	// MaxBundle is the most bytes of JSON in an export. No blob is larger, even one that is joined from pieces.
	MaxBundle = 256 << 20
	// MaxBlobs is the most bytes in all its blobs, with each counted whole. They are all masked, which takes time.
	MaxBlobs int64 = 4 << 30
	// minInPieces is the size from which a snapshot is cut.
	minInPieces = 128 << 10
)

// Blob is a blob of a bundle. It is read when it is needed, since all of them may not fit in memory.
type Blob struct {
	Name     string
	InPieces bool
	Read     func() ([]byte, error)
}

// InPieces reports whether a blob is a large snapshot. An image shares nothing with others, and so stays whole.
func InPieces(data []byte, isImage bool) bool { return len(data) >= minInPieces && !isImage }

// Meter adds up what blobs take in an export, a little on the high side. The zero value is ready.
type Meter struct {
	Encoded int64 // bytes of JSON
	Whole   int64 // bytes of the blobs themselves
	counted map[string]bool
}

// Add counts a blob.
func (m *Meter) Add(data []byte, inPieces bool) {
	const perName = 2*sha256.Size + 16 // with its quotes and its indent
	if m.counted == nil {
		m.counted = map[string]bool{}
	}
	m.Whole += int64(len(data))
	m.Encoded += perName
	for _, piece := range piecesOf(data, inPieces) {
		m.Encoded += perName
		if name := event.Hash(piece); !m.counted[name] {
			m.counted[name] = true
			m.Encoded += int64(perName + base64.StdEncoding.EncodedLen(len(piece)))
		}
	}
}

// IsOver reports whether the blobs are past a limit.
func (m *Meter) IsOver() bool { return m.Encoded > MaxBundle || m.Whole > MaxBlobs }

func piecesOf(data []byte, inPieces bool) [][]byte {
	if inPieces {
		return checkpoint.Split(data)
	}
	return [][]byte{data}
}

// Find returns a blob of a bundle that has been decoded.
func (b Bundle) Find(name string) ([]byte, bool) {
	if data, ok := b.Blobs[name]; ok {
		return data, true
	}
	var pieces [][]byte
	for _, piece := range b.joined[name] {
		pieces = append(pieces, b.Blobs[piece])
	}
	return slices.Concat(pieces...), pieces != nil
}

// checkBlobs adds up the sizes first, since a small file can name one piece any number of times.
func (b Bundle) checkBlobs() error {
	var all int64
	for name, pieces := range b.joined {
		var size int64
		for _, piece := range pieces {
			size += int64(len(b.Blobs[piece]))
		}
		all += size
		if size > MaxBundle {
			return fmt.Errorf("blob %.12q is over the limit of %d MiB", name, MaxBundle>>20)
		}
	}
	if all > MaxBlobs {
		return fmt.Errorf("its versions of files are over the limit of %d GiB", MaxBlobs>>30)
	}
	for name, data := range b.Blobs {
		if event.Hash(data) != name {
			return fmt.Errorf("blob %.12q does not match its name", name)
		}
	}
	for name, pieces := range b.joined {
		hash := sha256.New()
		for _, piece := range pieces {
			hash.Write(b.Blobs[piece])
		}
		if hex.EncodeToString(hash.Sum(nil)) != name {
			return fmt.Errorf("blob %.12q does not match its name, or lacks a piece", name)
		}
	}
	return nil
}

// storeBlob puts a large snapshot among the project's checkpoints, which also keep each piece once.
func (j *Journal) storeBlob(blob Blob, checkpoints *checkpoint.Store) error {
	data, err := blob.Read()
	if err != nil {
		return err
	}
	if blob.InPieces {
		return checkpoints.Put(context.Background(), data)
	}
	_, err = j.Put(data)
	return err
}
