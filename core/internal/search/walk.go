// Package search finds files and lines in a folder tree, on all cores and in a
// stable order. It follows no link, and skips secret paths and what git ignores.
package search

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	batch    = 32 // files of one folder that a goroutine takes at a time
	maxForks = 32 // goroutines, each of which may hold a window and an automaton
)

// Scope is where to search.
type Scope struct {
	Jail   *jail.Jail
	Place  jail.Place
	Filter Filter
	// Environ, if set, gives the variables that say where git's settings are.
	Environ func() []string
	// Progress, if set, is told after each second how many files have been searched.
	Progress func(files int)
}

// file is a file that the walk found.
type file struct {
	in   *folder
	base string
	name string // from the start of the walk, with slashes
	link bool
}

type walker struct {
	ctx   context.Context
	scope Scope
	visit func(file)
	slots chan struct{}
	start string // the first folder, as a prefix of every path
	done  atomic.Int64
}

// walk calls visit for each file in scope, from several goroutines. A folder that
// cannot be read is passed over, unless it is the first.
func walk(ctx context.Context, scope Scope, visit func(file)) error {
	root, err := scope.Place.OpenDir()
	if err != nil {
		return err
	}
	top, err := folderOf(root)
	if err != nil {
		return err
	}
	// More goroutines than cores, since some only wait for those below them.
	slots := make(chan struct{}, min(4*runtime.GOMAXPROCS(0), maxForks))
	w := &walker{ctx: ctx, scope: scope, visit: visit, slots: slots, start: asPrefix(scope.Place.Name)}
	defer report(scope.Progress, &w.done)()
	w.folder(top, w.start, scope.rulesAbove())
	return ctx.Err()
}

// folder walks dir and closes it. Its prefix is absolute, with slashes.
func (w *walker) folder(dir *folder, prefix string, ignored *rules) {
	defer dir.close()
	entries := dir.entries()
	if prefix != w.start && slices.ContainsFunc(entries, func(e entry) bool { return e.name == ".git" }) {
		ignored = cmp.Or(w.scope.repositoryRules(prefix), ignored)
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.name == ".gitignore" && e.kind.IsRegular() }) {
		ignored = ignored.with(readOpened(dir.open(".gitignore")), prefix)
	}
	var below sync.WaitGroup
	defer below.Wait()
	files := make([]file, 0, len(entries))
	for _, e := range entries {
		path, isDir := prefix+e.name, e.kind.IsDir()
		switch name := path[len(w.start):]; {
		case w.ctx.Err() != nil:
			return
		case !isDir && !w.scope.Filter.matches(name, e.name):
			w.done.Add(1)
		case e.name == ".git", isDir && !w.scope.Filter.mayHold(name, e.name), ignored.ignore(path, isDir), w.isSecret(path):
		case isDir:
			w.fork(&below, func() {
				if sub := dir.sub(e.name); sub != nil {
					w.folder(sub, path+"/", ignored)
				}
			})
		case e.kind.IsRegular() || e.kind&fs.ModeSymlink != 0:
			files = append(files, file{dir, e.name, name, !e.kind.IsRegular()})
		}
	}
	for some := range slices.Chunk(files, batch) {
		w.fork(&below, func() {
			for i := 0; i < len(some) && w.ctx.Err() == nil; i++ {
				w.visit(some[i])
				w.done.Add(1)
			}
		})
	}
}

// isSecret is false inside a secret folder that the user let the call into.
func (w *walker) isSecret(path string) bool {
	return w.scope.Place.Zone != permissions.Secret && w.scope.Jail.IsSecret(filepath.FromSlash(path))
}

// fork runs f beside the caller if there is room, and else in it.
func (w *walker) fork(group *sync.WaitGroup, f func()) {
	select {
	case w.slots <- struct{}{}:
		group.Go(func() {
			defer func() { <-w.slots }()
			f()
		})
	default:
		f()
	}
}

type entry struct {
	name string
	kind fs.FileMode
}

// Files returns the first names in scope, at most most of them, and how many there are.
func Files(ctx context.Context, scope Scope, most int) (names []string, total int, err error) {
	first := ranking{most: most}
	err = walk(ctx, scope, func(f file) { first.add(Found{Name: f.name, count: 1}) })
	for _, found := range first.trim() {
		names = append(names, found.Name)
	}
	return names, first.total, err
}
