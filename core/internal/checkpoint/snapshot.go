package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// snapshot is what a workspace held at one moment.
type snapshot struct {
	entries []entry // sorted by path
	hash    string  // under which it is stored, or "" if it is not
}

// entry is a file, a link or a folder.
type entry struct {
	Path  string // absolute
	Mode  fs.FileMode
	Stamp stamp
	// Hash names a file's content or a link's target. A folder has that of no bytes. It is empty if Skipped is not.
	Hash    string
	Skipped event.Skip
	// Racy says that it changed so shortly before it was read that a further change might leave its stamp as it is.
	Racy bool
}

// stamp changes whenever a file does.
type stamp struct{ size, modified, changed, inode int64 }

// after returns the snapshot with its paths as they are after a move.
func (s *snapshot) after(move event.Move) *snapshot {
	if move == (event.Move{}) {
		return s
	}
	moved := &snapshot{entries: slices.Clone(s.entries)}
	for i, e := range moved.entries {
		moved.entries[i].Path = move.Apply(e.Path)
	}
	slices.SortFunc(moved.entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return moved
}

// find returns the entry for a path, or nil.
func (s *snapshot) find(path string) *entry {
	i := s.search(path)
	if i == len(s.entries) || s.entries[i].Path != path {
		return nil
	}
	return &s.entries[i]
}

// under returns the entries of all that a folder holds.
func (s *snapshot) under(folder string) []entry {
	return s.entries[s.search(folder+string(filepath.Separator)):s.search(folder+string(filepath.Separator+1))]
}

// search is the index of the first entry that does not come before a path.
func (s *snapshot) search(path string) int {
	return sort.Search(len(s.entries), func(i int) bool { return s.entries[i].Path >= path })
}

// sawAbsent reports whether a path that has no entry was looked for, and so was not there.
func (s *snapshot) sawAbsent(path string) bool {
	for dir := filepath.Dir(path); dir != path; dir = filepath.Dir(dir) {
		if e := s.find(dir); e != nil {
			return e.Skipped == "" || !e.Mode.IsDir()
		}
		path = dir
	}
	return false // it is in none of the snapshot's roots
}

// encode writes the entries one after another, so that those which have not changed give the same chunks.
func (s *snapshot) encode() []byte {
	const usualEntry = 160 // bytes
	data := make([]byte, 0, usualEntry*len(s.entries))
	for _, e := range s.entries {
		for _, text := range [...]string{e.Path, e.Hash, string(e.Skipped)} {
			data = append(append(data, text...), 0)
		}
		var racy int64
		if e.Racy {
			racy = 1
		}
		for _, n := range [...]int64{int64(e.Mode), e.Stamp.size, e.Stamp.modified, e.Stamp.changed, e.Stamp.inode, racy} {
			data = binary.AppendVarint(data, n)
		}
	}
	return data
}

func (x *index) snapshot(hash string) (*snapshot, error) {
	data, err := x.blob(hash)
	if err != nil {
		return nil, err
	}
	s := &snapshot{hash: hash}
	in := bytes.NewBuffer(data)
	text := func() string {
		read, problem := in.ReadString(0)
		err = errors.Join(err, problem)
		return strings.TrimSuffix(read, "\x00")
	}
	number := func() int64 {
		read, problem := binary.ReadVarint(in)
		err = errors.Join(err, problem)
		return read
	}
	for in.Len() > 0 && err == nil {
		s.entries = append(s.entries, entry{
			Path: text(), Hash: text(), Skipped: event.Skip(text()),
			Mode: fs.FileMode(number()), Stamp: stamp{number(), number(), number(), number()}, Racy: number() == 1,
		})
	}
	for i := range s.entries {
		if e := &s.entries[i]; e.Skipped == "" && !e.Mode.IsDir() && !x.has(e.Hash) {
			e.Racy = true // it was withheld or its pack is damaged, so it has to be read again
		}
	}
	return s, err
}

// Difference is what happened between two snapshots.
type Difference struct {
	Changes   []event.Change
	Uncovered []event.Uncovered
	// Originals has the files whose earlier content a change has put in another: its hash, by their paths.
	Originals map[string]string
}

// compare lists a change only where both sides are known, so that no undo removes what was merely not looked at.
func compare(before, after *snapshot) (d Difference) {
	was, now := before.entries, after.entries
	for len(was) > 0 || len(now) > 0 {
		switch {
		case len(now) == 0 || len(was) > 0 && was[0].Path < now[0].Path:
			if after.sawAbsent(was[0].Path) {
				d.add(was[0], entry{Path: was[0].Path})
			}
			was = was[1:]
		case len(was) == 0 || now[0].Path < was[0].Path:
			if before.sawAbsent(now[0].Path) {
				d.add(entry{Path: now[0].Path}, now[0])
			}
			now = now[1:]
		default:
			d.add(was[0], now[0])
			was, now = was[1:], now[1:]
		}
	}
	return d
}

func (e entry) isAbsent() bool { return e == entry{Path: e.Path} }

// add notes the two sides of a path, if they differ. A side that is absent has only its path.
func (d *Difference) add(was, now entry) {
	skipped := cmp.Or(was.Skipped, now.Skipped)
	switch {
	case skipped != "" && (was.Stamp != now.Stamp || was.Mode != now.Mode):
		d.Uncovered = append(d.Uncovered, event.Uncovered{
			Path: was.Path, Why: skipped, New: was.isAbsent(), Deleted: now.isAbsent(),
		})
	case skipped == "" && (was.Hash != now.Hash || was.Mode != now.Mode):
		d.Changes = append(d.Changes, event.Change{
			Path: was.Path, Before: was.Hash, After: now.Hash, BeforeMode: was.Mode, AfterMode: now.Mode,
		})
	}
}
