package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions/jail"
)

// ErrTooLarge says that a workspace will not do for checkpoints, however often that is tried.
var ErrTooLarge = errors.New("the workspace is too large for checkpoints")

// Workspace is what a checkpoint covers: the roots of a jail, without tenon's own folders.
type Workspace struct {
	Jail    *jail.Jail
	Environ func() []string // for finding what git ignores
	// Withhold, if set, picks the content that is kept only in memory, until a change makes an undo need it.
	Withhold func(data []byte) bool
	// Moved is how the workspace has moved since the checkpoint that Since is given.
	Moved event.Move
}

// Take stores what the workspace holds now, and returns the checkpoint's name.
func (s *Store) Take(ctx context.Context, w Workspace) (name string, err error) {
	err = s.write(ctx, func(b *batch) error {
		s.takenAt = time.Now().UnixNano()
		if s.last == nil {
			s.last, _ = s.index.snapshot(s.index.latestPin("").hash) // with none, every file is read
		}
		now, err := s.scan(ctx, w, b, s.last, false)
		if err != nil {
			return err
		}
		if !s.index.has(now.hash) {
			now.hash, err = b.add(now.encode())
		}
		if err != nil {
			return err
		}
		if s.index.latestPin(s.session).hash != now.hash {
			b.claim(pinKind, s.session, now.hash)
		}
		s.last = now
		name = now.hash
		return nil
	})
	return name, err
}

// Since finds what has changed since a checkpoint, and stores both sides of each change for Get.
func (s *Store) Since(ctx context.Context, w Workspace, checkpoint string) (d Difference, err error) {
	err = s.write(ctx, func(b *batch) (err error) {
		before := s.last
		if before == nil || before.hash != checkpoint {
			before, err = s.index.snapshot(checkpoint)
		}
		if err != nil {
			return err
		}
		before = before.after(w.Moved)
		now, err := s.scan(ctx, w, b, before, true)
		if err != nil {
			return err
		}
		d = compare(before, now)
		// After a restart only the pin's time is known, which may be that of an earlier checkpoint with the same content.
		takenAt := max(s.takenAt, s.index.latestPin(s.session).time)
		d.traceOrigins(before, now, takenAt-int64(s.limits.trustedAfter))
		for _, change := range d.Changes {
			if err := errors.Join(s.keep(b, change.From()), s.keep(b, change.To())); err != nil {
				return err
			}
		}
		s.last = now
		return nil
	})
	return d, err
}

// keep makes one side of a change the session's to Get.
func (s *Store) keep(b *batch, version event.Version) error {
	if !version.HasContent() {
		return nil
	}
	if data, withheld := s.withheld.Load(version.Hash); withheld {
		if _, err := b.add(data.([]byte)); err != nil {
			return err
		}
	}
	b.claim(useKind, s.session, version.Hash)
	return nil
}

// scan lists everything first, and only then reads what is new. So a workspace that is too large costs no space.
func (s *Store) scan(ctx context.Context, w Workspace, b *batch, last *snapshot, keepCovered bool) (*snapshot, error) {
	if last == nil {
		last = &snapshot{}
	}
	l := &lister{
		limits: s.limits, last: last, keepCovered: keepCovered,
		private: w.Jail.Folders().Private, trustedBefore: time.Now().Add(-s.limits.trustedAfter).UnixNano(),
	}
	entries, err := l.list(ctx, w)
	if err != nil {
		return nil, err
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(min(runtime.GOMAXPROCS(0), 4)) // each may hold a whole file
	for i := range entries {
		if e := &entries[i]; e.Hash == "" && e.Skipped == "" {
			readers.Go(func() error { return s.read(ctx, w, b, e) })
		}
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e == entry{} }) // gone since they were listed
	if slices.Equal(entries, last.entries) {
		return last, nil
	}
	return &snapshot{entries: entries}, nil
}

// read stores a file or a link. One that cannot be read is skipped, and only the store's failure is an error.
func (s *Store) read(ctx context.Context, w Workspace, b *batch, e *entry) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	data, err := readContent(e.Path, e.Mode, s.limits.file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		*e = entry{}
	case err != nil:
		e.Skipped = event.Unreadable
	case w.Withhold != nil && w.Withhold(data):
		e.Hash = event.Hash(data)
		s.withheld.Store(e.Hash, data)
	default:
		e.Hash, err = b.add(data)
		return err
	}
	return nil
}

// readContent gives a link's target, or up to limit bytes of a file. It never follows a link at the end of the path.
func readContent(path string, mode fs.FileMode, limit int64) ([]byte, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a FIFO
	if err != nil {
		return nil, err
	}
	defer f.Close()
	opened, err := f.Stat()
	if err != nil {
		return nil, err
	}
	named, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !os.SameFile(named, opened) || !opened.Mode().IsRegular() || opened.Size() > limit {
		return nil, fmt.Errorf("%s is no longer the file that was listed", path)
	}
	data := make([]byte, opened.Size())
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) { // it is being written, and will be read again
		err = nil
	}
	return data[:n], err
}
