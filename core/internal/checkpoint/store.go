// Package checkpoint finds out what a piece of work changed in a workspace, by looking before and after it, and
// keeps every version of a file that an undo may need. It needs no git, and never writes to the workspace.
//
// A project's sessions share one store, which is a folder of packs. A pack is a zip file that is written once, whole or
// not at all, so processes share the store with no more than a lock against Trim. It knows no record but event.Change.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
)

// ErrGone says that the store does not have a snapshot for this session.
var ErrGone = errors.New("its snapshot is missing, or was dropped to keep the checkpoints within their budget")

// Store is one session's view of its project's store. It is safe for concurrent use.
type Store struct {
	dir     string
	session string
	limits  limits

	mu       sync.Mutex
	index    *index
	withheld sync.Map // by hash, the content that Workspace.Withhold has picked
	// last spares reading the files whose stamps have not changed. It is dropped whenever the store may lack one of them.
	last *snapshot
	// takenAt is when this process last took a checkpoint, in nanoseconds since 1970.
	takenAt int64
	// recent has the chunks of the last large version that Get gave, by hash. A replay or an export asks for one
	// version of a file after another, and those share nearly all their chunks.
	recent map[string][]byte
}

// maxRecent is the size in bytes of the largest version whose chunks stay in memory.
const maxRecent = 4 << 20

// limits are fixed, but for tests.
type limits struct {
	budget       int64 // bytes on disk for a project's store
	packs        int   // more than these are merged
	files        int64 // in a workspace
	bytes        int64 // of a workspace's covered files
	file         int64 // bytes of one file
	ignoredFile  int64 // bytes of one file that git ignores
	trustedAfter time.Duration
}

var defaultLimits = limits{
	budget: 4 << 30, packs: 1000, files: 1_000_000, bytes: 2 << 30, file: 32 << 20, ignoredFile: 256 << 10,
	// A file that changes twice within one tick of its file system's clock keeps its stamp. FAT's tick is the longest.
	trustedAfter: 2 * time.Second,
}

// Open touches nothing. The stores of all projects are in dir.
func Open(dir, workspace, session string) *Store {
	project := event.Hash([]byte(workspace))[:16]
	return &Store{dir: filepath.Join(dir, project), session: session, limits: defaultLimits, index: newIndex()}
}

// Put stores versions of files durably, each under its event.Hash.
func (s *Store) Put(ctx context.Context, versions ...[]byte) error {
	return s.write(ctx, func(b *batch) error {
		for _, data := range versions {
			hash, err := b.add(data)
			if err != nil {
				return err
			}
			b.claim(useKind, s.session, hash)
		}
		return nil
	})
}

// Get returns a version that this session has stored or observed. It gives no other, since the store also holds
// files that the session may not read.
func (s *Store) Get(hash string) (data []byte, err error) {
	if !s.exists() {
		return nil, ErrGone
	}
	err = s.locked(context.Background(), (*flock.Flock).TryRLockContext, func() error {
		// An undo asks for thousands of versions, so the packs are listed only if the index turns out to be stale.
		data, err = s.get(hash)
		if err == nil {
			return nil
		}
		if err := s.refresh(); err != nil {
			return err
		}
		data, err = s.get(hash)
		return err
	})
	return data, err
}

// get needs the lock.
func (s *Store) get(hash string) ([]byte, error) {
	if !s.index.stillUses(use{s.session, hash}) {
		return nil, ErrGone
	}
	data, chunks, err := s.index.assemble(hash, s.recent)
	if len(data) > maxChunk && len(data) <= maxRecent {
		s.recent = chunks
	}
	return data, err
}

// ShareWith lets a fork of the session use all that the session does.
func (s *Store) ShareWith(fork string) error {
	if !s.exists() {
		return nil
	}
	return s.write(context.Background(), func(b *batch) error {
		for u := range s.index.uses {
			if u.session == s.session {
				b.claim(useKind, fork, u.hash)
			}
		}
		return nil
	})
}

func (s *Store) exists() bool {
	_, err := os.Stat(s.dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// write makes all that f adds durable.
func (s *Store) write(ctx context.Context, f func(*batch) error) error {
	return s.shared(ctx, func() error {
		b := newBatch(s.dir, s.index)
		defer b.discard()
		err := f(b)
		if err == nil {
			err = b.commit()
		}
		if err == nil {
			_, err = s.index.refresh(s.dir) // it must know the new packs, to notice if they go
		}
		if err != nil {
			s.last = nil
		}
		return err
	})
}

// shared runs f with the index up to date, while nothing is removed from the store.
func (s *Store) shared(ctx context.Context, f func() error) error {
	return s.refreshed(ctx, (*flock.Flock).TryRLockContext, f)
}

// refreshed is locked, with the index up to date.
func (s *Store) refreshed(ctx context.Context, take lockFunc, f func() error) error {
	return s.locked(ctx, take, func() error {
		if err := s.refresh(); err != nil {
			return err
		}
		return f()
	})
}

func (s *Store) refresh() error {
	shrunk, err := s.index.refresh(s.dir)
	if shrunk {
		s.last = nil
	}
	return err
}

type lockFunc func(*flock.Flock, context.Context, time.Duration) (bool, error)

func (s *Store) locked(ctx context.Context, take lockFunc, f func() error) error {
	const retryEvery = 10 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := durable.MakeDir(s.dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"), flock.SetPermissions(0o600))
	defer lock.Close()
	if _, err := take(lock, ctx, retryEvery); err != nil {
		return fmt.Errorf("%s cannot be locked: %w", s.dir, err)
	}
	return f()
}
