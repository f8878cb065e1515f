package checkpoint

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// keepWhole is the size in bytes from which a pack with nothing to drop is not worth merging.
const keepWhole = 1 << 20

// Trim keeps the store within its budget, and its packs few. It reports whether it had to drop the oldest checkpoints.
func (s *Store) Trim(ctx context.Context) (dropped bool, err error) {
	var due bool
	err = s.shared(ctx, func() error {
		due = s.index.size() > s.limits.budget || len(s.index.packs) > s.limits.packs
		return nil
	})
	if err != nil || !due {
		return false, err
	}
	return s.collect(ctx, func(claim) bool { return true })
}

// Forget frees all that this session alone has used.
func (s *Store) Forget() error {
	if !s.exists() {
		return nil
	}
	_, err := s.collect(context.Background(), func(c claim) bool { return c.session != s.session })
	return err
}

// collect rewrites the store with only what the claims that are wanted need.
func (s *Store) collect(ctx context.Context, wanted func(claim) bool) (dropped bool, err error) {
	err = s.refreshed(ctx, (*flock.Flock).TryLockContext, func() error {
		room := s.limits.budget
		if s.index.size() > room {
			room = room * 3 / 4 // or the next checkpoint would start it again
		}
		m := marker{index: s.index, live: map[string]bool{}}
		dropped = !m.markNewest(wanted, room)
		return s.sweep(m.live)
	})
	return dropped, err
}

// marker finds the entries that are to stay.
type marker struct {
	index *index
	live  map[string]bool // by name
	size  int64           // of those
}

// markNewest takes the claims from the newest back, until room is full. It reports whether all of them fit.
func (m *marker) markNewest(wanted func(claim) bool, room int64) bool {
	newestFirst := slices.SortedFunc(slices.Values(m.index.claims), func(a, b claim) int {
		return cmp.Compare(b.time, a.time)
	})
	pinned := map[string]bool{} // by session
	for _, c := range newestFirst {
		if !wanted(c) || c.kind == pinKind && pinned[c.session] {
			continue
		}
		if m.size > room {
			return false
		}
		m.live[c.name()] = true
		m.markVersion(c.hash)
		if c.kind != pinKind {
			continue
		}
		pinned[c.session] = true
		if files, err := m.index.snapshot(c.hash); err == nil {
			for _, e := range files.entries {
				m.markVersion(e.Hash)
			}
		}
	}
	return true
}

func (m *marker) markVersion(hash string) {
	if _, isList := m.index.lists[hash]; isList {
		if m.live[listKind+"/"+hash] {
			return
		}
		m.live[listKind+"/"+hash] = true
	}
	pieces, _ := m.index.piecesOf(hash) // a damaged list keeps nothing
	for _, piece := range pieces {
		if name := chunkKind + "/" + piece; !m.live[name] {
			m.live[name] = true
			m.size += m.index.chunks[piece].size
		}
	}
}

// sweep copies the live entries to new packs before it removes any old one, so a crash loses nothing.
func (s *Store) sweep(live map[string]bool) error {
	b := newBatch(s.dir, s.index)
	defer b.discard()
	obsolete, _ := filepath.Glob(filepath.Join(s.dir, tempPrefix+"*")) // which crashes have left
	for path, size := range s.index.packs {
		copied, err := b.copyLive(path, live, size < keepWhole)
		if err != nil {
			return err
		}
		if copied {
			obsolete = append(obsolete, path)
		}
	}
	err := b.commit()
	if err != nil {
		return err
	}
	for _, path := range obsolete {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// copyLive takes over what is live in a pack. Unless always is set, it leaves alone one in which everything is.
func (b *batch) copyLive(path string, live map[string]bool, always bool) (copied bool, err error) {
	pack, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return true, nil // nothing can be saved of it
	}
	if err != nil {
		return false, err
	}
	defer pack.Close()
	if !always && !slices.ContainsFunc(pack.File, func(f *zip.File) bool { return !live[f.Name] }) {
		return false, nil
	}
	for _, f := range pack.File {
		if !live[f.Name] {
			continue
		}
		if err := b.addEntry(f.Name, func(to *zip.Writer) error { return to.Copy(f) }); err != nil {
			return false, err
		}
	}
	return true, nil
}
