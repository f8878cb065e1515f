package project

import (
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/core/event"
)

const maxNeighbors = 2000 // entries of a folder among which a checkout is looked for

// Checkout enters a workspace's project in the registry, and returns what a session needs to find it again.
func (r Registry) Checkout(workspace string) event.Checkout {
	p := r.Find(workspace)
	_ = r.Keep(p) // a session that cannot follow a move is better than none
	return p.Checkout
}

// Locator returns a function that says what has become of a session's checkout, which is zero if the session went by
// its path alone. The function remembers what it has seen, so it is for one goroutine and one moment.
func (r Registry) Locator() func(workspace string, was event.Checkout, lastUsed time.Time) event.Whereabouts {
	return r.newLocator().locate
}

// MovedRepository returns where the repository of a workspace's worktree is now, if a move has cut the two apart.
// Otherwise it returns "".
func (r Registry) MovedRepository(workspace string) string {
	own := follow(filepath.Join(r.topOf(resolve(workspace)), ".git")) // TOP/.git/worktrees/NAME
	if own == "" || isDir(own) {
		return ""
	}
	l := r.newLocator()
	was, known := l.log.last("top", filepath.Dir(filepath.Dir(filepath.Dir(own))))
	if !known {
		return ""
	}
	return l.findTop(was.ID)
}

func (r Registry) newLocator() *locator {
	return &locator{
		Registry: r, finder: finder{}, log: r.readLog(), at: map[string]checkout{}, tops: map[string]string{},
	}
}

type locator struct {
	Registry
	finder
	log        checkoutLog
	at         map[string]checkout // by top
	tops       map[string]string   // by ID; empty for one that was not found
	lookedNear bool
}

func (l *locator) locate(workspace string, was event.Checkout, lastUsed time.Time) event.Whereabouts {
	if was.ID == "" {
		return l.locateByPath(workspace, lastUsed)
	}
	there := l.checkoutAt(was.Top)
	if there.ID == was.ID {
		return event.Whereabouts{}
	}
	if moved, ok := l.moved(was); ok {
		return moved
	}
	// A session can itself replace its folder's repository, as with "git clone URL .", and goes on in that one.
	known, isKnown := l.log.last("id", was.ID)
	sawItCome := known.Folder == there.Folder && !lastUsed.Before(gitStampOf(was.Top).born)
	return event.Whereabouts{Replaced: isKnown && there.ID != "" && !sawItCome}
}

// locateByPath gives a session to the checkout that has taken over its path's stores.
func (l *locator) locateByPath(workspace string, lastUsed time.Time) event.Whereabouts {
	workspace = resolve(workspace)
	exists := isDir(workspace)
	if exists {
		c := l.checkoutAt(l.topOf(workspace))
		if c.Origin == c.Top && !lastUsed.Before(c.Began) {
			if _, known := l.log.last("id", c.ID); !known {
				_ = appendLog(l.File, c) // so that the session follows a later move
				l.log = l.readLog()
			}
			return event.Whereabouts{}
		}
	}
	for top := workspace; top != filepath.Dir(top); top = filepath.Dir(top) {
		c, ok := l.log.last("origin", top)
		if !ok || lastUsed.Before(c.Began) {
			continue
		}
		if moved, ok := l.moved(event.Checkout{ID: c.ID, Top: top, Folder: relative(top, workspace)}); ok {
			return moved
		}
		break
	}
	return event.Whereabouts{Replaced: exists}
}

// checkoutAt is zero if there is no such folder.
func (l *locator) checkoutAt(top string) checkout {
	c, seen := l.at[top]
	if !seen && isDir(top) {
		c = l.identify(l.log, top)
	}
	l.at[top] = c
	return c
}

func (l *locator) moved(was event.Checkout) (event.Whereabouts, bool) {
	top, seen := l.tops[was.ID]
	if !seen {
		top = l.findTop(was.ID)
		l.tops[was.ID] = top
	}
	now := was
	now.Top = top
	return event.Whereabouts{Was: was, Now: now}, top != "" && top != was.Top
}

func (l *locator) findTop(id string) string {
	if !l.lookedNear {
		l.lookedNear = true
		for _, dir := range l.Near {
			l.Find(dir) // which notes a move
		}
		l.log = l.readLog()
	}
	c, known := l.log.last("id", id)
	if !known {
		return ""
	}
	if l.checkoutAt(c.Top).ID == id {
		return c.Top
	}
	top := l.search(c)
	for _, dir := range l.Near {
		if top == "" {
			top = l.among(resolve(dir), "")[c.Folder]
		}
	}
	if top == "" || l.checkoutAt(top).ID != id {
		return ""
	}
	return top
}

// finder looks for folders by their stamps. It holds what among has found, by its arguments.
type finder map[[2]string]map[string]string

// search finds a checkout after a rename of its top, or of a folder above that. It returns "" if it does not.
func (f finder) search(c checkout) string {
	renamed := c.Top
	for !isDir(filepath.Dir(renamed)) && renamed != filepath.Dir(renamed) {
		renamed = filepath.Dir(renamed)
	}
	top := f.among(filepath.Dir(renamed), relative(renamed, c.Top))[c.Folder]
	if top == "" || !c.isAt(top) {
		return ""
	}
	return top
}

// among returns the paths dir/*/rest, by their stamps.
func (f finder) among(dir, rest string) map[string]string {
	key := [2]string{dir, rest}
	if found, ok := f[key]; ok {
		return found
	}
	f[key] = map[string]string{}
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(maxNeighbors) // what cannot be listed is not found
	for _, entry := range entries {
		if entry.IsDir() {
			path := filepath.Join(dir, entry.Name(), rest)
			f[key][stampOf(path).id] = path
		}
	}
	delete(f[key], "")
	return f[key]
}
