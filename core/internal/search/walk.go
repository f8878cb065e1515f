// Package search finds files and lines in a folder tree, on all cores and in a
// stable order. It skips secret paths, what git ignores and links that leave the
// workspace, and says what it skipped. Of the core it imports only text, charset and regex.
package search

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
	// Unsaved is searched in place of what those files hold on disk. It goes by a jail.Place's Name.
	Unsaved map[string][]byte
	// Ignored includes what git ignores.
	Ignored bool
	// Environ, if set, gives the variables that say where git and its settings are.
	Environ func() []string
	// Progress, if set, is told after each second how many files have been searched.
	Progress func(files int)

	ignoredFiles bool // like Ignored, but it includes only files and no folders
}

// file is a file that the walk found.
type file struct {
	in   *folder
	base string
	name string // from the start of the walk, with slashes
	path string // absolute, with slashes

	link    *jail.Place // where it leads, if it is a link
	blocked bool        // a search may not follow the link
}

func (f file) open() (io.ReadCloser, error) {
	if f.link == nil {
		return f.in.open(f.base)
	}
	opened, _, err := f.link.Open()
	return opened, err
}

// walker is the state of one walk, which its goroutines share.
type walker struct {
	*tally
	ctx   context.Context
	scope Scope
	visit func(file)
	slots chan struct{} // a semaphore for extra goroutines
	start string        // the first folder, as a prefix of every path that no link leads to
	done  atomic.Int64  // files so far, for Progress

	walked []string     // the prefixes of the first folder and of those that links led to
	links  []folderLink // that are still to follow; the tally's lock guards them
}

// position is a folder in the walk.
type position struct {
	path string // absolute, as a prefix with slashes
	name string // the same from the start of the walk, by way of any link
	folderRules
}

// walk calls visit for each file in scope, from several goroutines. It fails only if the first folder cannot be read.
func walk(ctx context.Context, scope Scope, t *tally, visit func(file)) error {
	// More goroutines than cores, since some only wait for those below them.
	slots := make(chan struct{}, min(4*runtime.GOMAXPROCS(0), maxForks))
	w := &walker{tally: t, ctx: ctx, scope: scope, visit: visit, slots: slots, start: asPrefix(scope.Place.Name)}
	stopReporting := reportProgress(scope.Progress, &w.done)
	defer stopReporting()
	if err := w.tree(scope.Place, ""); err != nil {
		return err
	}
	w.followLinks()
	return ctx.Err()
}

// tree walks all that is in a folder. Name is the prefix for the names of its files.
func (w *walker) tree(place jail.Place, name string) error {
	root, err := place.OpenDir()
	if err != nil {
		return err
	}
	path := asPrefix(place.Name)
	above := folderRules{rules: w.scope.rulesAbove(w.ctx, place)}
	w.folder(&folder{root}, position{path: path, name: name, folderRules: above})
	w.walked = append(w.walked, path)
	return nil
}

// folder walks dir and closes it.
func (w *walker) folder(dir *folder, at position) {
	defer dir.close()
	entries, err := dir.entries()
	if err != nil { // what was read before it is still searched
		w.skip(Unreadable, cmp.Or(at.name, "./"))
	}
	at = w.withRules(at, dir, entries)
	var below sync.WaitGroup
	defer below.Wait()
	files := make([]file, 0, len(entries))
	for _, e := range entries {
		f := file{in: dir, base: e.Name(), name: at.name + e.Name(), path: at.path + e.Name()}
		switch {
		case w.ctx.Err() != nil:
			return
		case e.Name() == ".git" && !strings.HasPrefix(w.scope.Filter.under, f.name+"/"):
			// Git's own folder is searched only if the filter names it.
		case e.Type().IsDir():
			w.subfolder(&below, f, at)
		case e.Type()&fs.ModeSymlink != 0:
			if w.link(&f, at) {
				files = append(files, f)
			}
		case !w.scope.Filter.matches(f.name, f.base):
			w.done.Add(1)
		case e.Type().IsRegular() && w.shouldSearch(f, at, ""):
			files = append(files, f)
		}
	}
	w.countFiles(files)
	for some := range slices.Chunk(files, batch) {
		w.fork(&below, func() {
			for i := 0; i < len(some) && w.ctx.Err() == nil; i++ {
				w.visit(some[i])
				w.done.Add(1)
			}
		})
	}
}

// withRules adds the folder's own ignore rules, and starts anew at the top of another repository.
func (w *walker) withRules(at position, dir *folder, entries []fs.DirEntry) position {
	if at.name != "" {
		at.folderRules = at.withRepository(w.ctx, w.scope, at.path, entries)
	}
	if slices.ContainsFunc(entries, isIgnoreFile) {
		at.rules = at.rules.with(readOpened(dir.open(".gitignore")), at.path)
	}
	return at
}

func (w *walker) subfolder(below *sync.WaitGroup, f file, at position) {
	if !w.scope.Filter.mayHold(f.name, f.base) || slices.Contains(w.walked, f.path+"/") && !w.scope.Filter.byFolder() {
		return
	}
	if !w.shouldSearch(f, at, "/") {
		return
	}
	inside := position{path: f.path + "/", name: f.name + "/", folderRules: at.below(f.path)}
	w.fork(below, func() {
		if sub := f.in.sub(f.base); sub != nil {
			w.folder(sub, inside)
		} else {
			w.skip(Unreadable, inside.name)
		}
	})
}

// link resolves a link, and reports whether to visit it. The folder that one leads to is walked later.
func (w *walker) link(f *file, at position) bool {
	target, allowed := w.resolve(f.path)
	f.link, f.blocked = &target, !allowed
	matches := w.scope.Filter.matches(f.name, f.base)
	enter := target.Folder && w.scope.Filter.mayHold(f.name, f.base)
	if !matches && !enter || !w.shouldSearch(*f, at, "") {
		return false
	}
	switch {
	case enter && allowed:
		w.postpone(folderLink{f.name, f.path, target})
	case enter:
		w.skip(Link, f.name+"/")
	}
	return matches
}

// shouldSearch reports whether to search f, and else notes why not. The suffix of a folder is a slash.
func (w *walker) shouldSearch(f file, at position, suffix string) bool {
	isDir := suffix != ""
	switch {
	case w.isSecret(f.path), !w.isDirect(f) && w.isSecret(w.start+f.name):
		w.skip(Closed, f.name+suffix)
		return false
	case w.scope.Ignored, w.scope.ignoredFiles && !isDir:
		return true
	case at.ignores(f.path, isDir):
		w.skip(Ignored, f.name+suffix)
		return false
	}
	return true
}

// isDirect reports whether no link is on the way to f.
func (w *walker) isDirect(f file) bool {
	rest, ok := strings.CutPrefix(f.path, w.start)
	return ok && rest == f.name
}

// isSecret is the jail's, except inside a secret folder that the user let the call into.
// There it holds only for what a rule denies.
func (w *walker) isSecret(path string) bool {
	if w.scope.Place.Zone == permissions.Secret && strings.HasPrefix(path, w.start) {
		return w.scope.Jail.IsDenied(filepath.FromSlash(path))
	}
	return w.scope.Jail.IsSecret(filepath.FromSlash(path))
}

// fork runs f in a new goroutine if a slot is free, and else in the caller's.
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

// Files returns the first names in scope, up to limit.
func Files(ctx context.Context, scope Scope, limit int) (names []string, _ Summary, _ error) {
	summary, err := retryWithIgnored(scope, func(scope Scope) (Summary, error) {
		first := firstFiles{limit: limit}
		t := new(tally)
		err := walk(ctx, scope, t, func(f file) { first.add(Found{Name: f.name, count: 1}) })
		names = nil
		for _, found := range first.trim() {
			names = append(names, found.Name)
		}
		t.Total = first.total
		return t.Summary, err
	})
	return names, summary, err
}
