// Package search finds files and lines in a folder tree, on all cores and in a
// stable order. It follows no link, and skips secret paths and what git ignores.
package search

import (
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// batch is how many files of one folder a goroutine takes at a time.
const batch = 32

// Scope is where to search.
type Scope struct {
	Jail   *jail.Jail
	Place  jail.Place
	Filter Filter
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
	w := &walker{ctx, scope, visit, make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
	w.folder(top, "", rulesAbove(scope.Place.Name, scope.Jail.Home()))
	return ctx.Err()
}

// folder walks dir, whose name from the start is prefix, and closes it.
func (w *walker) folder(dir *folder, prefix string, ignored *rules) {
	defer dir.close()
	entries := dir.entries()
	abs := filepath.Join(w.scope.Place.Name, prefix) + string(filepath.Separator)
	for _, e := range entries {
		if e.name == ".git" && prefix != "" {
			ignored = repositoryRules(abs, prefix, "", w.scope.Jail.Home())
		}
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.name == ".gitignore" && e.kind.IsRegular() }) {
		ignored = ignored.with(readIgnoreFile(abs+".gitignore"), prefix, "")
	}
	var below sync.WaitGroup
	defer below.Wait()
	var files []file
	for _, e := range entries {
		name, isDir := prefix+e.name, e.kind.IsDir()
		switch {
		case w.ctx.Err() != nil:
			return
		case e.name == ".git", isDir && !w.scope.Filter.mayHold(name), !isDir && !w.scope.Filter.matches(name, e.name),
			ignored.ignore(name, e.name, isDir), w.isSecret(abs + e.name):
		case isDir:
			w.fork(&below, func() {
				if sub := dir.sub(e.name); sub != nil {
					w.folder(sub, name+"/", ignored)
				}
			})
		case e.kind.IsRegular() || e.kind&fs.ModeSymlink != 0:
			files = append(files, file{dir, e.name, name, !e.kind.IsRegular()})
		}
	}
	for some := range slices.Chunk(files, batch) {
		w.fork(&below, func() {
			for _, f := range some {
				w.visit(f)
			}
		})
	}
}

// isSecret is false inside a secret folder that the user let the call into.
func (w *walker) isSecret(path string) bool {
	return w.scope.Place.Zone != permissions.Secret && w.scope.Jail.IsSecret(path)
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

// ranking keeps the files that come first by name, until they count for most.
type ranking struct {
	most int

	mu    sync.Mutex
	kept  []Found
	held  int
	last  string // once set, no file after it can be among the first
	total int
}

func (r *ranking) wants(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last == "" || name < r.last
}

func (r *ranking) add(f Found) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.total += f.count; r.last != "" && f.Name > r.last {
		return
	}
	if r.kept, r.held = append(r.kept, f), r.held+f.count; r.held > 2*r.most {
		r.trim()
	}
}

func (r *ranking) trim() []Found {
	slices.SortFunc(r.kept, func(a, b Found) int { return strings.Compare(a.Name, b.Name) })
	r.held = 0
	for i, f := range r.kept {
		if r.held += f.count; r.held >= r.most {
			r.kept, r.last = r.kept[:i+1], f.Name
			break
		}
	}
	return r.kept
}
