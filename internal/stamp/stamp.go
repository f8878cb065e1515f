// Package stamp tells whether files have changed without reading them, so that what is needed at every step is read
// once. It imports nothing else of ours.
package stamp

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

// coarsestClock is the longest tick that a file system's times have.
const coarsestClock = 2 * time.Second

// Stamp is how a path looked before it was read.
type Stamp struct {
	Info fs.FileInfo // nil if nothing was there

	path string
	// fresh says that it had only just changed, so that another change might get the same time.
	fresh bool
}

// Of looks at a path, and follows links.
func Of(path string) Stamp {
	info, _ := os.Stat(path)
	fresh := info != nil && time.Since(info.ModTime()).Abs() < coarsestClock
	return Stamp{info, path, fresh}
}

// Stale reports whether the path may have changed since.
func (s Stamp) Stale() bool {
	now, _ := os.Stat(s.path)
	if now == nil || s.Info == nil {
		return now != nil || s.Info != nil
	}
	same := os.SameFile(now, s.Info) && now.ModTime().Equal(s.Info.ModTime()) &&
		now.Size() == s.Info.Size() && now.Mode() == s.Info.Mode()
	return s.fresh || !same
}

// maxKeys bounds a cache in a process that goes from workspace to workspace. A full one starts over.
const maxKeys = 32

// Cache keeps what is made from files for as long as those stay the same. It is safe for concurrent use.
// The zero value is ready, and a nil one keeps nothing.
type Cache[T any] struct {
	mu    sync.Mutex
	byKey map[string]kept[T]
}

type kept[T any] struct {
	value  T
	stamps []Stamp
}

// Get returns what read makes of the paths, which callers share and must not change. The key stands for all else
// that it depends on, and for which paths those are. A read that is not complete, as when the process is out of file
// descriptors, is not kept: the next may work though no file has changed.
func (c *Cache[T]) Get(key string, paths []string, read func() (value T, complete bool)) T {
	if c == nil {
		value, _ := read()
		return value
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if k, ok := c.byKey[key]; ok && !slices.ContainsFunc(k.stamps, Stamp.Stale) {
		return k.value
	}
	var stamps []Stamp
	for _, path := range paths {
		stamps = append(stamps, Of(path))
	}
	value, complete := read()
	if !complete {
		return value
	}
	if c.byKey == nil || len(c.byKey) >= maxKeys {
		c.byKey = map[string]kept[T]{}
	}
	c.byKey[key] = kept[T]{value, stamps}
	return value
}
