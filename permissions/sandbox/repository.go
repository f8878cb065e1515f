package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/internal/subtree"
	"github.com/tenon/tenon/permissions/jail"
)

// repository is the one that a root is in. The root may be a subfolder of it, a worktree or a submodule.
type repository struct {
	top    string // of its files
	own    string // the git folder with its index
	common string // the git folder with its objects
}

// repositories leaves out one that is the home folder, which holds far more than a project.
func repositories(f jail.Folders) (found []repository) {
	for _, root := range f.Roots {
		for dir := root; filepath.Dir(dir) != dir && (dir == root || !subtree.Holds([]string{dir}, f.Home)); dir = filepath.Dir(dir) {
			if git := filepath.Join(dir, ".git"); isDir(git) {
				found = append(found, repository{dir, git, git})
				break
			} else if own := pointedAt(git); own != "" {
				// The file is the workspace's own word, so the folder that it names must agree.
				owner, _, ok := strings.Cut(own, "/.git/")
				if ok && (subtree.Holds([]string{owner}, dir) || pointedAt(filepath.Join(own, "gitdir")) == git) {
					found = append(found, repository{dir, own, owner + "/.git"})
				}
				break
			}
		}
	}
	return found
}

// pointedAt follows one of git's files that hold a path.
func pointedAt(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	content, _ := os.ReadFile(file)
	to := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if !filepath.IsAbs(to) {
		to = filepath.Join(filepath.Dir(file), to)
	}
	return append(existing(to), "")[0]
}

// tracks reports whether the index names one of the paths, or something in it.
func (r repository) tracks(paths []string) bool {
	if info, err := os.Stat(filepath.Join(r.own, "index")); err != nil || !info.Mode().IsRegular() {
		return false
	}
	index, _ := os.ReadFile(filepath.Join(r.own, "index"))
	return slices.ContainsFunc(paths, func(path string) bool {
		name, ok := strings.CutPrefix(path, r.top+"/")
		return ok && name != ".git" && (bytes.Contains(index, []byte(name+"\x00")) || bytes.Contains(index, []byte(name+"/")))
	})
}

// guardStartup picks what a writing command must not change. Git's own data stays
// writable, so that a command can commit.
func guardStartup(guarded, roots []string) (frozen, pinned []string, tidy func()) {
	var absent []string
	for _, path := range guarded {
		if filepath.Base(path) != ".git" || !isDir(path) {
			frozen = append(frozen, path)
			for parent := filepath.Dir(path); subtree.Holds(roots, parent) && !slices.Contains(roots, parent); parent = filepath.Dir(parent) {
				pinned = append(pinned, parent)
			}
			continue
		}
		_ = os.Mkdir(filepath.Join(path, "hooks"), 0o755) // only what exists can be frozen
		dirs := []string{path}
		for _, kind := range []string{"worktrees", "modules"} {
			entries, _ := os.ReadDir(filepath.Join(path, kind))
			for _, entry := range entries {
				dirs = append(dirs, filepath.Join(path, kind, entry.Name()))
			}
		}
		for _, dir := range dirs {
			pinned = append(pinned, dir)
			for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "gitdir"} {
				if inner := filepath.Join(dir, name); len(existing(inner)) > 0 {
					frozen = append(frozen, inner)
				} else if name == "commondir" || name == "config.worktree" {
					absent = append(absent, inner)
				}
			}
		}
	}
	slices.Sort(pinned)
	// Either of the absent ones would give git a config of the command's choosing.
	return existing(frozen...), existing(pinned...), func() {
		for _, path := range absent {
			_ = os.Remove(path)
		}
	}
}
