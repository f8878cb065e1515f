package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

// guards are what keeps a writing command from changing the files that make code run later.
type guards struct {
	frozen  []string // read-only
	pinned  []string // folders that must not be renamed, which would take a frozen path along
	missing []string // cannot be frozen, and so must be removed if the command makes them
}

// guardStartup picks the guards for some paths. Git's own data stays writable, so that a command can commit.
func guardStartup(paths, gitDirs, roots []string) guards {
	var g guards
	for _, path := range paths {
		if filepath.Base(path) == ".git" && isDir(path) || slices.Contains(gitDirs, path) {
			g.addGitDir(path)
		} else {
			g.addPath(path, roots)
		}
	}
	slices.Sort(g.pinned) // each after the folders that hold it, whose mounts would otherwise hide its own
	g.frozen = existing(g.frozen...)
	g.pinned = existing(g.pinned...)
	return g
}

// addPath freezes a path, and pins the folders between it and its root.
func (g *guards) addPath(path string, roots []string) {
	g.frozen = append(g.frozen, path)
	dir := filepath.Dir(path)
	for subtree.Holds(roots, dir) && !slices.Contains(roots, dir) {
		g.pinned = append(g.pinned, dir)
		dir = filepath.Dir(dir)
	}
}

// addGitDir freezes the hooks and the settings of a repository, its worktrees and its submodules.
func (g *guards) addGitDir(gitDir string) {
	_ = os.Mkdir(filepath.Join(gitDir, "hooks"), 0o755) // only what exists can be frozen
	g.pinned = append(g.pinned, gitDir)
	g.addSettings(gitDir)
	g.addNested(filepath.Join(gitDir, "worktrees"))
	g.addNested(filepath.Join(gitDir, "modules"))
}

// gitDataFolders are the large ones in a git folder, which hold no other git folder.
var gitDataFolders = []string{"objects", "refs", "logs", "lfs", "rr-cache"}

// addNested guards the git folders at or below dir, and reports whether there are any. A submodule's is at its name,
// which may have slashes, and a submodule or a worktree has submodules of its own.
func (g *guards) addNested(dir string) (found bool) {
	isGitDir := hasGitSettings(dir)
	if isGitDir {
		g.addSettings(dir)
	}
	found = isGitDir
	entries, _ := os.ReadDir(dir) // most repositories have no such folder
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isData := isGitDir && slices.Contains(gitDataFolders, entry.Name()) && !hasGitSettings(path)
		if entry.IsDir() && !isData && g.addNested(path) {
			found = true
		}
	}
	if found {
		g.pinned = append(g.pinned, dir)
	}
	return found
}

// hasGitSettings tells a git folder by files that are frozen, so that no command can make it pass for another folder.
func hasGitSettings(dir string) bool {
	return slices.ContainsFunc([]string{"config", "commondir"}, func(name string) bool {
		path := filepath.Join(dir, name)
		return exists(path) && !isDir(path) // a submodule may be called "config"
	})
}

// addSettings freezes the hooks and the settings in one git folder.
func (g *guards) addSettings(dir string) {
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "gitdir"} {
		path := filepath.Join(dir, name)
		if exists(path) {
			g.frozen = append(g.frozen, path)
		} else if name == "commondir" || name == "config.worktree" {
			// Either would give git a config of the command's choosing.
			g.missing = append(g.missing, path)
		}
	}
}
