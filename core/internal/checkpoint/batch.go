package checkpoint

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/restic/chunker"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/permissions/fsync"
)

// A large file is cut where its content says, so an edit leaves all but one or two of its pieces as they were.
const (
	minChunk     = 8 << 10
	maxChunk     = 64 << 10
	chunkBits    = 14                            // a cut comes every 16 KiB past the minimum, on average
	polynomial   = chunker.Pol(0x3DA3358B4DC173) // any irreducible one will do, if it never changes
	maxPackFiles = 10_000                        // a zip's directory is held in memory while it is written or read
	tempPrefix   = ".tmp-"
)

// batch writes new packs. Adding to it is safe for concurrent use.
type batch struct {
	dir   string
	index *index // of what was there before; it is only read

	mu      sync.Mutex
	added   map[string]bool // by entry name
	claims  []claim
	file    *os.File // the pack that is being written, or nil
	zip     *zip.Writer
	entries int // in it
}

func newBatch(dir string, x *index) *batch {
	return &batch{dir: dir, index: x, added: map[string]bool{}}
}

// add stores a version unless the store has it, and returns its hash.
func (b *batch) add(data []byte) (string, error) {
	hash := event.Hash(data)
	if b.index.has(hash) {
		return hash, nil
	}
	if len(data) <= maxChunk {
		return hash, b.put(chunkKind+"/"+hash, data)
	}
	var pieces []string
	for _, piece := range Split(data) {
		pieceHash, err := b.add(piece)
		if err != nil {
			return "", err
		}
		pieces = append(pieces, pieceHash)
	}
	// The list comes after its pieces, so no crash leaves one without them.
	return hash, b.put(listKind+"/"+hash, []byte(strings.Join(pieces, "\n")))
}

// Split cuts a version into the pieces that the store keeps.
func Split(data []byte) (pieces [][]byte) {
	cutter := chunker.NewBase(polynomial,
		chunker.WithBaseBoundaries(minChunk, maxChunk), chunker.WithBaseAverageBits(chunkBits))
	for len(data) > 0 {
		end := cutter.NextSplitPoint(data)
		if end < 0 {
			end = len(data)
		}
		pieces = append(pieces, data[:end])
		data = data[end:]
	}
	return pieces
}

// claim keeps a version from being trimmed. It is written last, so it never names what is not stored.
func (b *batch) claim(kind, session, hash string) {
	if kind == useKind && b.index.uses[use{session, hash}] != "" {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.claims = append(b.claims, claim{kind: kind, hash: hash, session: session, time: time.Now().UnixNano()})
}

// deflaters are kept because each has tables of over a megabyte.
var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // which fails only for an unknown level
	return w
}}

// put compresses before it takes the lock, so that callers do so side by side.
func (b *batch) put(name string, data []byte) error {
	var deflated bytes.Buffer
	deflater := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(deflater)
	deflater.Reset(&deflated)
	_, err := deflater.Write(data)
	if err := errors.Join(err, deflater.Close()); err != nil {
		return err
	}
	header := zip.FileHeader{
		Name: name, Method: zip.Deflate, CRC32: crc32.ChecksumIEEE(data),
		CompressedSize64: uint64(deflated.Len()), UncompressedSize64: uint64(len(data)),
	}
	return b.addEntry(name, func(pack *zip.Writer) error {
		entry, err := pack.CreateRaw(&header)
		if err == nil {
			_, err = deflated.WriteTo(entry)
		}
		return err
	})
}

// addEntry has write add one entry to the open pack, unless the batch has one of that name.
func (b *batch) addEntry(name string, write func(*zip.Writer) error) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.added[name] {
		return nil
	}
	if b.file == nil {
		b.file, err = os.CreateTemp(b.dir, tempPrefix)
		if err != nil {
			return err
		}
		b.zip = zip.NewWriter(b.file)
		b.entries = 0
	}
	if err := write(b.zip); err != nil {
		return err
	}
	b.added[name] = true
	b.entries++
	if b.entries < maxPackFiles {
		return nil
	}
	return b.closePack()
}

// closePack gives the open pack its name, once all of it is on disk.
func (b *batch) closePack() error {
	if err := errors.Join(b.zip.Close(), fsync.File(b.file), b.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(b.file.Name(), filepath.Join(b.dir, strings.ToLower(rand.Text())+packExtension)); err != nil {
		return err
	}
	b.file = nil
	return durable.SyncDir(b.dir)
}

func (b *batch) commit() error {
	for _, c := range b.claims {
		err := b.addEntry(c.name(), func(pack *zip.Writer) error {
			_, err := pack.CreateRaw(&zip.FileHeader{Name: c.name()})
			return err
		})
		if err != nil {
			return err
		}
	}
	if b.file == nil {
		return nil
	}
	return b.closePack()
}

// discard removes a pack that was not finished.
func (b *batch) discard() {
	if b.file != nil {
		b.file.Close()
		_ = os.Remove(b.file.Name()) // Trim removes one that stays
	}
}
