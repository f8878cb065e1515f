// Package project says which project a folder belongs to, and where a project has gone.
//
// A checkout is a repository's working tree, or a workspace that is in no repository. It is known by what the file
// system gives its folders: an inode and a birth time. A rename keeps those, and no clone or archive can bring them.
// A project is a checkout with its worktrees. The package runs no git, and imports no settings and no loop.
package project

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions/jail"
)

// Registry is the checkouts that tenon has worked in. It is safe for concurrent use, also by several processes.
type Registry struct {
	File     string
	NotesDir string
	Home     string
	Near     []string // folders in and around which a checkout that has gone is looked for
	Cache    *Cache   // may be nil
}

// Project is the names under which what belongs to a workspace is stored.
type Project struct {
	Checkout event.Checkout
	// Key is for rules and trust. Their paths start at the workspace, so each subfolder has a key of its own,
	// which it shares with the same subfolder of every worktree.
	Key   string
	Notes string // the namespace
	// These have been the workspace's names. What they hold belongs under those above.
	FormerKeys  []FormerKey
	FormerNotes []string

	checkouts []checkout
}

// FormerKey may be a path, which other projects can have had. What was stored under it before Since is theirs.
type FormerKey struct {
	Key   string
	Since time.Time
}

// Find returns a workspace's project. It writes only to note that a known checkout has moved or changed.
func (r Registry) Find(workspace string) Project {
	given := workspace
	workspace = resolve(workspace)
	log := r.readLog()
	top := r.topOf(workspace)
	folder := relative(top, workspace)
	own := r.identify(log, top)
	p := Project{Checkout: event.Checkout{ID: own.ID, Top: top, Folder: folder}, checkouts: []checkout{own}}

	owner := own
	if common, isWorktree := repositoryOf(top); isWorktree {
		owner = r.ownerOf(log, common)
		p.checkouts = append(p.checkouts, owner)
		p.addFormer(own, folder)
	}
	if folder != "" { // it may have been a project by itself, until a repository was made around it
		if inner, ok := log.last("folder", stampOf(workspace).id); ok && inner.Git == "" {
			p.addFormer(inner, "")
		}
	}
	p.Key = owner.key(folder)
	p.Notes = owner.Notes
	for _, c := range p.checkouts {
		if c.Origin != "" {
			p.FormerKeys = append(p.FormerKeys, FormerKey{filepath.Join(c.Origin, folder), c.Born})
		}
	}
	// Stores once went by the path as it was typed, which on macOS may be in another case than the disk has.
	if typed, err := filepath.EvalSymlinks(given); err == nil && typed != workspace && own.Origin == top {
		p.FormerKeys = append(p.FormerKeys, FormerKey{typed, own.Born})
		if typedTop := r.topOf(typed); typedTop != top && own.Notes == notesName(top, top) {
			p.FormerNotes = append(p.FormerNotes, notesName(typedTop, typedTop))
		}
	}
	return p
}

// ownerOf returns the checkout whose git folder is common. A bare repository has none, and stands for itself. It
// is never taken for a checkout in the same folder, whose author could have put files there that look like git's.
func (r Registry) ownerOf(log checkoutLog, common string) checkout {
	if filepath.Base(common) == ".git" {
		return r.identify(log, filepath.Dir(common))
	}
	id := digest(8, "bare", stampOf(common).id)
	return checkout{ID: id, Trust: id, Notes: notesName("bare", id)}
}

func (p *Project) addFormer(c checkout, folder string) {
	p.FormerKeys = append(p.FormerKeys, FormerKey{Key: c.key(folder)})
	p.FormerNotes = append(p.FormerNotes, c.Notes)
}

// Keep enters a project in the registry, which must come before anything is stored for it.
func (r Registry) Keep(p Project) error {
	log := r.readLog()
	for _, c := range p.checkouts {
		if err := r.enter(log, c); err != nil {
			return err
		}
	}
	return nil
}

func (r Registry) enter(log checkoutLog, c checkout) error {
	if _, known := log.last("id", c.ID); known {
		return nil
	}
	return appendLog(r.File, c)
}

// topOf returns the top of a workspace's checkout. A repository at home, as for dotfiles, is no project.
func (r Registry) topOf(workspace string) string {
	for dir := workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
			continue
		}
		if r.Home == "" || dir != resolve(r.Home) {
			return dir
		}
		break
	}
	return workspace
}

// identify returns the checkout at top: one that the log has, as it is now, or else a new one.
func (r Registry) identify(log checkoutLog, top string) checkout {
	now := look(top)
	c, known := recognize(log, now)
	if !known {
		return r.newCheckout(log, now)
	}
	c.Top, c.Folder, c.Git, c.History = top, now.Folder, now.Git, now.History
	latest, _ := log.last("id", c.ID)
	// A bind mount or a snapshot shows one checkout in two places, and it has then moved to neither.
	inTwoPlaces := latest.Top != top && latest.Git == c.Git && latest.isAt(latest.Top)
	if latest.marks != c.marks && !inTwoPlaces {
		_ = appendLog(r.File, c) // if this fails, it is recognized again in the same way
	}
	return c
}

// recognize finds the log's entry for what is seen now.
func recognize(log checkoutLog, now sighting) (checkout, bool) {
	if c, ok := log.last("git", now.Git); ok {
		// A copy gives way if the original turns up again.
		latest, _ := log.last("id", c.ID)
		if !c.Copied || latest.Git == c.Git {
			return c, true
		}
	}
	// A folder stays what it was through "git init", but a clone into it is someone else's work.
	if c, ok := log.last("folder", now.Folder); ok && c.Git == "" && !now.cloned {
		return c, true
	}
	// A move to another disk and a restored backup leave only the history, which an archive could bring as well.
	// That is enough for notes and sessions. Rules and trust start anew.
	if first, ok := log.first("history", now.History); ok {
		c, _ := log.last("id", first.ID)
		if c.History == now.History && !c.isAt(c.Top) && (finder{}).search(c) == "" {
			c.Trust = digest(8, c.ID, now.Git)
			c.Born = now.born
			c.Copied = true
			return c, true
		}
	}
	return checkout{}, false
}

// newCheckout makes the same entry in every process, so they need no lock. Stores once went by the path alone,
// and the first checkout that is seen at a path takes over what is not older than itself.
func (r Registry) newCheckout(log checkoutLog, now sighting) checkout {
	c := checkout{marks: now.marks, Born: now.born, Began: now.began}
	c.ID = digest(8, now.Top, now.Folder, now.Git)
	c.Notes = notesName(now.Top, c.ID)
	if _, taken := log.last("top", now.Top); !taken {
		c.ID = digest(8, now.Top)
		c.Origin = now.Top
		byPath := notesName(now.Top, now.Top)
		if info, err := os.Stat(filepath.Join(r.NotesDir, byPath+".db")); err != nil || !info.ModTime().Before(now.began) {
			c.Notes = byPath
		}
	}
	c.Trust = c.ID
	return c
}

// notesName is safe as a file's name.
func notesName(top, key string) string {
	label := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(top)))
	return strings.TrimLeft(fmt.Sprintf("%.40s-%s", label, digest(6, key)), "-")
}

func digest(bytes int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:bytes])
}

// resolve follows the links of a path, as far as that exists.
func resolve(path string) string {
	resolved, err := jail.Canonical(path)
	switch parent := filepath.Dir(path); {
	case err == nil:
		return resolved
	case parent == path:
		return path
	default:
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
}

// relative is "" for top itself.
func relative(top, path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, top), string(filepath.Separator))
}
