package checkpoint

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// The name of an entry in a pack begins with its kind. The format is described in README.md.
const (
	chunkKind = "chunk" // chunk/HASH: a small file, or a piece of a large one
	listKind  = "list"  // list/HASH: the hashes of a large file's pieces
	useKind   = "use"   // use/HASH/SESSION/TIME: the session's records name this version
	pinKind   = "pin"   // pin/HASH/SESSION/TIME: the session's checkpoint, until it has a later one

	packExtension = ".zip"
)

// index is what the packs hold.
type index struct {
	packs  map[string]int64    // their sizes, by path
	chunks map[string]location // by hash
	lists  map[string]location
	claims []claim
	uses   map[use]string // the pack that records each
}

// location is that of an entry's deflated bytes.
type location struct {
	pack         string
	offset, size int64
}

// claim is a reason to keep a version: a use or a pin.
type claim struct {
	kind, hash, session string
	time                int64 // in nanoseconds since 1970
}

func (c claim) name() string { return fmt.Sprintf("%s/%s/%s/%d", c.kind, c.hash, c.session, c.time) }

type use struct{ session, hash string }

func newIndex() *index {
	return &index{
		packs: map[string]int64{}, chunks: map[string]location{}, lists: map[string]location{}, uses: map[use]string{},
	}
}

// refresh reads the packs that are new. If any has gone, it reports that and reads them all again.
func (x *index) refresh(dir string) (shrunk bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	var paths []string
	known := 0
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) == packExtension {
			paths = append(paths, path)
		}
		if _, ok := x.packs[path]; ok {
			known++
		}
	}
	shrunk = known < len(x.packs)
	if shrunk {
		*x = *newIndex()
	}
	for _, path := range paths {
		if _, ok := x.packs[path]; !ok {
			x.read(path)
		}
	}
	return shrunk, nil
}

// read passes over a damaged pack. What it held is then missing, and is stored again when it is next seen.
func (x *index) read(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	x.packs[path] = info.Size()
	pack, err := zip.OpenReader(path)
	if err != nil {
		return
	}
	defer pack.Close()
	for _, f := range pack.File {
		offset, err := f.DataOffset()
		if err == nil {
			x.add(f.Name, location{path, offset, int64(f.CompressedSize64)})
		}
	}
}

func (x *index) add(name string, at location) {
	switch parts := strings.Split(name, "/"); {
	case len(parts) == 2 && parts[0] == chunkKind:
		x.chunks[parts[1]] = at
	case len(parts) == 2 && parts[0] == listKind:
		x.lists[parts[1]] = at
	case len(parts) == 4:
		c := claim{kind: parts[0], hash: parts[1], session: parts[2]}
		c.time, _ = strconv.ParseInt(parts[3], 10, 64) // one with no time is the oldest
		x.claims = append(x.claims, c)
		if c.kind == useKind {
			x.uses[use{c.session, c.hash}] = at.pack
		}
	}
}

// stillUses reports whether a use is known, and the pack that records it is still there. Then so is its version,
// though that may have moved to a pack that the index does not know yet.
func (x *index) stillUses(u use) bool {
	pack, known := x.uses[u]
	if !known {
		return false
	}
	_, err := os.Stat(pack)
	return err == nil
}

func (x *index) has(hash string) bool {
	_, isChunk := x.chunks[hash]
	_, isList := x.lists[hash]
	return isChunk || isList
}

// piecesOf lists the chunks that make up a version.
func (x *index) piecesOf(hash string) ([]string, error) {
	at, isList := x.lists[hash]
	if !isList {
		return []string{hash}, nil
	}
	list, err := at.read()
	return strings.Fields(string(list)), err
}

// blob returns a version, checked against its name.
func (x *index) blob(hash string) ([]byte, error) {
	data, _, err := x.assemble(hash, nil)
	return data, err
}

// assemble is blob that reads no chunk which is known, and also returns the version's chunks. Both are by hash.
func (x *index) assemble(hash string, known map[string][]byte) ([]byte, map[string][]byte, error) {
	pieces, err := x.piecesOf(hash)
	if err != nil {
		return nil, nil, err
	}
	chunks := map[string][]byte{}
	var inOrder [][]byte
	for _, piece := range pieces {
		at, ok := x.chunks[piece]
		if !ok {
			return nil, nil, ErrGone
		}
		if chunks[piece] == nil {
			chunks[piece] = known[piece]
		}
		if chunks[piece] == nil {
			chunks[piece], err = at.read()
		}
		if err != nil {
			return nil, nil, err
		}
		inOrder = append(inOrder, chunks[piece])
	}
	data := slices.Concat(inOrder...)
	if event.Hash(data) != hash {
		return nil, nil, fmt.Errorf("its snapshot %.12s is damaged", hash)
	}
	return data, chunks, nil
}

func (at location) read() ([]byte, error) {
	pack, err := os.Open(at.pack)
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(flate.NewReader(io.NewSectionReader(pack, at.offset, at.size))); err != nil {
		return nil, fmt.Errorf("its snapshot in %s is damaged: %w", at.pack, err)
	}
	return data.Bytes(), nil
}

// latestPin names the last checkpoint of a session, or with "" of any session. It is zero if there is none.
func (x *index) latestPin(session string) claim {
	var latest claim
	for _, c := range x.claims {
		if c.kind == pinKind && (session == "" || c.session == session) && c.time >= latest.time {
			latest = c
		}
	}
	return latest
}

func (x *index) size() (total int64) {
	for _, size := range x.packs {
		total += size
	}
	return total
}
