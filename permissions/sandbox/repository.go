package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/internal/subtree"
	"github.com/tenon/tenon/permissions/jail"
)

// maxPathFileBytes is the size of the largest file that is taken to hold one path.
const maxPathFileBytes = 4096

// repository is the one that a root is in. The root may be a subfolder of it, a worktree or a submodule.
type repository struct {
	top    string // of its working tree
	own    string // the git folder with its index
	common string // the git folder with its objects
}

// repositories lists those that the roots are in.
func repositories(f jail.Folders) (found []repository) {
	for _, root := range f.Roots {
		if r, ok := findRepository(root, f.Home); ok {
			found = append(found, r)
		}
	}
	return found
}

// findRepository looks at root and above it. It stops below the home folder, which holds far more than a project.
func findRepository(root, home string) (repository, bool) {
	for dir := root; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if dir != root && subtree.Holds([]string{dir}, home) {
			break
		}
		git := filepath.Join(dir, ".git")
		if isDir(git) {
			return repository{top: dir, own: git, common: git}, true
		}
		if own := readPathFile(git); own != "" {
			return linkedRepository(dir, own)
		}
	}
	return repository{}, false
}

// linkedRepository is for a submodule or a worktree, whose .git is a file that names its git folder. The sandbox
// will open that folder, and the workspace could name any. So it must be of a repository around top, or point back.
func linkedRepository(top, own string) (repository, bool) {
	owner, _, ok := strings.Cut(own, "/.git/")
	if !ok {
		return worktreeOfBare(top, own)
	}
	isInsideOwner := subtree.Holds([]string{owner}, top)
	if !isInsideOwner && !pointsBack(own, top) {
		return repository{}, false
	}
	return repository{top: top, own: own, common: owner + "/.git"}, true
}

// worktreeOfBare is for a repository whose git folder has another name than .git. It must point back, and must hold
// no worktree, whose files would be opened with it.
func worktreeOfBare(top, own string) (repository, bool) {
	list := filepath.Dir(own)
	common := filepath.Dir(list)
	if !pointsBack(own, top) || filepath.Base(list) != "worktrees" || !isDir(filepath.Join(common, "objects")) {
		return repository{}, false
	}
	entries, err := os.ReadDir(list)
	holdsWorktree := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return subtree.Holds([]string{common}, readPathFile(filepath.Join(list, entry.Name(), "gitdir")))
	})
	return repository{top: top, own: own, common: common}, err == nil && !holdsWorktree
}

// pointsBack reports whether a git folder says that it is that of the worktree at top.
func pointsBack(own, top string) bool {
	return readPathFile(filepath.Join(own, "gitdir")) == filepath.Join(top, ".git")
}

// tops lists the roots, and the working trees that they are in.
func (s *Sandbox) tops() []string {
	tops := slices.Clone(s.jail.Folders().Roots)
	for _, r := range repositories(s.jail.Folders()) {
		tops = append(tops, r.top)
	}
	return tops
}

// gitDirs lists the folders with the objects of the repositories that the roots are in.
func (s *Sandbox) gitDirs() (dirs []string) {
	for _, r := range repositories(s.jail.Folders()) {
		dirs = append(dirs, r.common)
	}
	return dirs
}

// readPathFile follows one of git's files that hold a path. It gives "" if that leads nowhere.
func readPathFile(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxPathFileBytes {
		return ""
	}
	content, _ := os.ReadFile(file)
	to := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if !filepath.IsAbs(to) {
		to = filepath.Join(filepath.Dir(file), to)
	}
	if resolved := existing(to); len(resolved) > 0 {
		return resolved[0]
	}
	return ""
}

// repositoryTops lists the repositories that the roots are in, and those inside them. A workspace that is in none
// stands for itself, since git obeys the user's settings there too.
func (s *Sandbox) repositoryTops(found findings) (tops []string) {
	for _, r := range repositories(s.jail.Folders()) {
		tops = append(tops, r.top)
	}
	if len(tops) == 0 {
		tops = append(tops, s.jail.Folders().Roots[0])
	}
	for _, path := range within(s.tops(), found.guarded) {
		if filepath.Base(path) == ".git" && !slices.Contains(tops, filepath.Dir(path)) {
			tops = append(tops, filepath.Dir(path))
		}
	}
	return tops
}

// Repositories lists the tops of the repositories that the roots are in, and of those inside them.
func (s *Sandbox) Repositories() []string {
	found, _ := s.scan() // with too many folders there is no sandbox, and a command asks
	return s.repositoryTops(found)
}

// gitFiles are what git reads in the folders above the one that it runs in.
var gitFiles = []string{".git", ".gitignore", ".gitattributes", ".gitmodules"}

// outsideConfinement lists what a confined workspace's repository holds outside it, but for git's own files.
func (s *Sandbox) outsideConfinement() (paths []string) {
	if !s.opts.Confined {
		return nil
	}
	folders := s.jail.Folders()
	for _, root := range folders.Roots {
		for _, dir := range jail.Above(root) {
			entries, _ := os.ReadDir(dir) // what we cannot list, a command cannot either
			for _, entry := range entries {
				path := filepath.Join(dir, entry.Name())
				overlapsRoot := len(within([]string{path}, folders.Roots)) > 0 || subtree.Holds(folders.Roots, path)
				if overlapsRoot || slices.Contains(gitFiles, entry.Name()) {
					continue
				}
				if entry.Type()&os.ModeSymlink == 0 && subtree.Holds(s.tops(), path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
