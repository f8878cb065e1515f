// Package jail resolves the paths that a model gives, says which zone each is in, and opens exactly the file
// that was judged, even if a link is put in its place meanwhile. Of tenon it imports only package permissions.
package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/internal/subtree"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40 // links followed for one path
)

// Folders describes a jail. Every path in it is absolute.
type Folders struct {
	Roots   []string // the workspace; relative names start at the first
	Library []string // free to read
	Private []string // secret as a whole, apart from the library folders inside
	Home    string   // what "~" stands for
}

// Jail classifies paths by a set of folders and the user's rules. It holds nothing open.
type Jail struct {
	givenRoots []string           // with their links, which is how an editor knows them
	folders    Folders            // with their links resolved
	closed     []string           // the private folders and the credentials of macOS, with their names folded
	rules      permissions.Policy // only those that ask or deny
	git        gitStartupCache
	scratch    Scratch // nil where there is no session
}

// Scratch is a session's own temporary files, which its sandboxed commands see in the place of /tmp.
type Scratch interface {
	// Locate returns where the file is that those commands know by an absolute path.
	Locate(path string) string
	// Folders lists those that hold the files.
	Folders() []string
}

// UseScratch must be called before the jail is first used, if at all.
func (j *Jail) UseScratch(s Scratch) { j.scratch = s }

// New checks that each root is an existing folder. What the policies close to reading counts as secret.
func New(f Folders, policies ...permissions.Policy) (*Jail, error) {
	if len(f.Roots) == 0 {
		return nil, errors.New("no workspace was given; name a folder by its absolute path")
	}
	j := &Jail{}
	for _, root := range f.Roots {
		if err := checkRoot(root); err != nil {
			return nil, err
		}
		j.givenRoots = append(j.givenRoots, filepath.Clean(root))
	}
	j.folders = Folders{Roots: realPaths(f.Roots), Library: realPaths(f.Library), Private: realPaths(f.Private)}
	if f.Home != "" {
		j.folders.Home = realPathOrSame(f.Home)
	}
	// A private folder that holds a root would make the whole workspace secret, so it is dropped.
	// The private folders inside it still count.
	j.folders.Private = slices.DeleteFunc(j.folders.Private, func(dir string) bool {
		return slices.ContainsFunc(j.folders.Roots, func(root string) bool { return subtree.Holds([]string{dir}, root) })
	})
	j.closed = closedFolders(j.folders)
	for _, p := range policies {
		j.rules.Ask = append(j.rules.Ask, p.Ask...)
		j.rules.Deny = append(j.rules.Deny, p.Deny...)
	}
	j.rules = j.Anchor(j.rules)
	return j, nil
}

// closedFolders are compared with their names folded, since one that is missing could be made under any spelling.
// Where case counts, a workspace may differ from one of them by that alone, and stays open.
func closedFolders(f Folders) (closed []string) {
	all := slices.Clone(f.Private)
	if f.Home != "" {
		for _, name := range macCredentials {
			all = append(all, filepath.Join(f.Home, name))
		}
	}
	for _, dir := range all {
		folded := permissions.FoldName(dir)
		isInside := func(root string) bool { return subtree.Holds([]string{folded}, permissions.FoldName(root)) }
		if !slices.ContainsFunc(f.Roots, isInside) {
			closed = append(closed, folded)
		}
	}
	return closed
}

func checkRoot(root string) error {
	if !filepath.IsAbs(root) {
		return fmt.Errorf("workspace %q is not an absolute path; give the folder's whole path", root)
	}
	info, err := os.Stat(root)
	if err != nil {
		return fmt.Errorf("workspace %s: %w; create it or choose another folder", root, unwrapPathError(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("workspace %s is a file; choose a folder", root)
	}
	return nil
}

// Dir is the folder that relative names start at.
func (j *Jail) Dir() string { return j.givenRoots[0] }

// Home is the user's home folder, or "".
func (j *Jail) Home() string { return j.folders.Home }

// Anchor returns the policy with its relative paths and its "~" starting at this jail's workspace and home,
// and with the links in its rules followed as they are now.
func (j *Jail) Anchor(p permissions.Policy) permissions.Policy {
	p.Root, p.Home = j.folders.Roots[0], j.folders.Home
	return p.Following(realPathOrSame)
}

// Folders are those that the jail was made from, with their links resolved.
func (j *Jail) Folders() Folders { return j.folders }

// Place is a resolved name. It need not exist.
type Place struct {
	permissions.Path
	Shown  string // absolute, spelled as the workspace was given
	Short  string // relative to the workspace where it is inside, for messages
	Link   bool   // the name that was given is itself a link
	exists bool
	root   string // the folder that opening starts from

	syncedLater bool // see SyncedLater
}

// IsAt reports whether the path that p was resolved from leads there with no link. Its spelling may differ.
func (p Place) IsAt(path string) bool {
	if p.Name == path {
		return true
	}
	_, err := os.Lstat(path)
	return foldPath(p.Name) == foldPath(path) && p.exists == (err == nil) && !hasLink(path)
}

// Resolve follows every link in name and classifies what it leads to.
func (j *Jail) Resolve(name string) (Place, error) { return j.resolve(name, equivalentName) }

// ResolveExact is Resolve for a name that nobody has typed, such as a journal's. If it is missing, its folder is not
// searched for one that reads the same: that would be another file, and each search lists the whole folder.
func (j *Jail) ResolveExact(name string) (Place, error) {
	return j.resolve(name, sameName)
}

func sameName(_, missing string) string { return missing }

// ErrNotAt says that a path cannot be resolved, or now leads elsewhere through a link.
var ErrNotAt = errors.New("the path no longer leads where it did")

// OpenDirAt opens the folder at a path that had no link when it was judged. It does not judge the path again,
// which is most of what Resolve costs.
func (j *Jail) OpenDirAt(path string) (*os.Root, error) {
	p, _, err := j.locate(path, sameName)
	if err != nil || !p.IsAt(path) {
		return nil, ErrNotAt
	}
	return p.OpenDir()
}

func (j *Jail) resolve(name string, findMissing func(dir, name string) string) (Place, error) {
	p, given, err := j.locate(name, findMissing)
	if err != nil {
		return Place{}, err
	}
	// A link's own name counts too: .git/hooks/pre-commit may lead to a plain script.
	p.Startup = isStartup(p.Name) || isStartup(given) || holdsStartup(p.Name) || holdsStartup(given) ||
		j.isGitStartup(p.Name)
	if j.IsSecret(p.Name) || j.IsSecret(given) {
		p.Zone = permissions.Secret
	}
	return p, nil
}

// locate is resolve, but does not ask whether the place is secret or a startup file.
// It also returns the name as an absolute path, with its links.
func (j *Jail) locate(name string, findMissing func(dir, name string) string) (Place, string, error) {
	if len(name) > maxPathBytes || strings.ContainsRune(name, 0) {
		return Place{}, "", fmt.Errorf("a path must be under %d bytes and hold no NUL; check the name", maxPathBytes)
	}
	ordinary, err := j.respell(name)
	if err != nil {
		return Place{}, "", fmt.Errorf("%s: %w", name, err)
	}
	given := j.absolute(ordinary)
	located := given
	if j.scratch != nil && !subtree.Holds(j.givenRoots, given) && !subtree.Holds(j.folders.Roots, given) {
		located = j.scratch.Locate(given)
	}
	resolved, err := realPath(located, maxLinks, findMissing)
	if err != nil {
		return Place{}, "", fmt.Errorf("%s: %w", name, unwrapPathError(err))
	}
	if err := checkNoJunction(resolved); err != nil {
		return Place{}, "", fmt.Errorf("%s: %w", name, err)
	}
	p := Place{Path: permissions.Path{Name: resolved, Zone: permissions.Outside}, Shown: resolved, Short: resolved}
	if subtree.Holds(j.folders.Library, resolved) {
		p.Zone = permissions.Library
	}
	i, rel, inside := subtree.Find(j.folders.Roots, resolved)
	if inside {
		p.Zone = permissions.Workspace
		p.root = j.folders.Roots[i]
		p.Shown = filepath.Join(j.givenRoots[i], rel)
		p.Short = p.Shown
		if i == 0 { // relative names start at the first root only
			p.Short = filepath.ToSlash(rel)
		}
	} else if folder := j.scratchFolder(resolved); folder != "" {
		p.Zone = permissions.Scratch
		p.root = folder
	} else {
		p.root = existingParent(resolved)
	}
	if info, err := os.Lstat(located); err == nil {
		p.Link = info.Mode()&fs.ModeSymlink != 0
	}
	if info, err := os.Stat(resolved); err == nil {
		p.exists = true
		p.Folder = info.IsDir()
	}
	return p, given, nil
}

// scratchFolder returns the scratch folder that holds a path, or "".
func (j *Jail) scratchFolder(path string) string {
	if j.scratch == nil {
		return ""
	}
	folders := j.scratch.Folders()
	if i, _, inside := subtree.Find(folders, path); inside {
		return folders[i]
	}
	return ""
}

// absolute expands "~" and starts a relative name at the workspace. It follows no link.
func (j *Jail) absolute(name string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name)+"/", "~/"); ok && j.folders.Home != "" {
		return filepath.Join(j.folders.Home, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(j.folders.Roots[0], name)
}

// Look classifies a name that a command holds, and reports whether anything is there.
// A name that cannot be resolved counts as outside the workspace.
func (j *Jail) Look(name string) (path permissions.Path, exists bool) {
	p, err := j.Resolve(name)
	if odd, ok := errors.AsType[*misspelled](err); ok {
		return j.lookMisspelled(name, odd)
	}
	if err != nil {
		return permissions.Path{Name: name, Zone: permissions.Outside}, false
	}
	return p.Path, p.exists
}

// IsSecret applies the one policy for secret paths to an absolute path.
func (j *Jail) IsSecret(path string) bool {
	isClosed := subtree.Holds(j.folders.Private, path) || subtree.Holds(j.closed, permissions.FoldName(path))
	if isClosed && !subtree.Holds(j.folders.Library, path) {
		return true
	}
	return HasSecretName(path) || j.rules.Closes(path)
}

// IsDenied reports whether a rule closes a path to reading, whatever the user answers.
func (j *Jail) IsDenied(path string) bool {
	rules := j.rules
	rules.Ask = nil
	return rules.Closes(path)
}

// IsGuarded reports whether a path's name alone makes changing it take a question, or be denied.
// It does not cover the files that git's config names: see GitStartup.
func (j *Jail) IsGuarded(path string) bool { return isStartup(path) || j.rules.Freezes(path) }

// Above lists the folders from the top of dir's repository down to dir's parent.
// It is empty if dir is that top, or is in no repository.
func Above(dir string) []string {
	var above []string
	for !hasGitEntry(dir) {
		dir = filepath.Dir(dir)
		if isFileSystemRoot(dir) {
			return nil
		}
		above = slices.Insert(above, 0, dir)
	}
	return above
}

// hasGitEntry reports whether dir has a .git, which is a file in a worktree or a submodule.
func hasGitEntry(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// unwrapPathError strips the operation and the path, which callers word better.
func unwrapPathError(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
