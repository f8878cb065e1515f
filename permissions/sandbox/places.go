package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/jail"
)

func systemFolders() []string {
	return existing("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap", "/proc", "/sys",
		"/System", "/Library", "/Applications", "/private/var/db", "/private/var/select")
}

// toolFolders is what the programs on the PATH need to start, and what git needs to find its repository.
func toolFolders(f jail.Folders, path string) []string {
	var folders []string
	for _, bin := range filepath.SplitList(path) {
		// A toolchain's libraries are beside its bin folder, unless that is the user's own.
		folders = append(folders, bin)
		if prefix := filepath.Dir(bin); slices.Contains([]string{"bin", "shims"}, filepath.Base(bin)) &&
			!within([]string{prefix}, f.Home) && filepath.Base(prefix) != ".local" && filepath.Dir(prefix) != prefix {
			folders = append(folders, prefix)
		}
	}
	for _, name := range []string{".gitconfig", ".gitignore", ".gitignore_global", ".config/git", ".config/go", ".rustup", ".local/lib", ".cache/go-build"} {
		folders = append(folders, filepath.Join(f.Home, name))
	}
	for _, root := range f.Roots {
		for dir := root; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
			git := filepath.Join(dir, ".git")
			if info, err := os.Stat(git); err != nil {
				continue
			} else if info.Mode().IsRegular() && info.Size() < 4096 { // a worktree or a submodule
				content, _ := os.ReadFile(git)
				if to := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:")); filepath.IsAbs(to) {
					git = to
				} else {
					git = filepath.Join(dir, to)
				}
				// The file is the workspace's own word, so it may open nothing but a repository.
				top, _, ok := strings.Cut(filepath.Clean(git), "/.git/")
				if git = top + "/.git"; !ok {
					break
				}
			}
			folders = append(folders, git, filepath.Join(dir, ".git"), filepath.Join(dir, ".gitignore"), filepath.Join(dir, ".gitattributes"))
			break
		}
	}
	return existing(folders...)
}

// buildCaches are the folders outside the workspace that a build must write to.
func buildCaches(f jail.Folders, getenv func(string) string) []string {
	if f.Home == "" {
		return nil
	}
	cache := cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(f.Home, ".cache"))
	if isDir("/System/Library") {
		cache = filepath.Join(f.Home, "Library", "Caches")
	}
	folders := []string{cmp.Or(getenv("GOCACHE"), filepath.Join(cache, "go-build"))}
	if len(existing(filepath.Join(f.Roots[0], "go.mod"))) > 0 && filepath.IsAbs(folders[0]) {
		_ = os.MkdirAll(folders[0], 0o755) // go fails without it, and could not make it from inside
	}
	for _, name := range []string{"golangci-lint", "staticcheck", "ccache", "sccache", "pip", "uv", "yarn", "pnpm", "deno", "zig"} {
		folders = append(folders, filepath.Join(cache, name))
	}
	for _, name := range []string{".npm/_cacache", ".npm/_logs", ".cargo/registry", ".cargo/.package-cache", ".gradle/caches", ".m2/repository"} {
		folders = append(folders, filepath.Join(f.Home, name))
	}
	return existing(folders...)
}

// guardStartup picks what a writing command must not change. Git's own data stays
// writable, so that a command can commit.
func guardStartup(found findings) (frozen, pinned []string, tidy func()) {
	var absent []string
	for _, path := range found.startup {
		if filepath.Base(path) != ".git" || !isDir(path) {
			frozen = append(frozen, path)
			if parent := filepath.Dir(path); strings.HasPrefix(filepath.Base(parent), ".") {
				pinned = append(pinned, parent)
			}
			continue
		}
		_ = os.Mkdir(filepath.Join(path, "hooks"), 0o755) // only what exists can be frozen
		pinned = append(pinned, path)
		for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "modules", "worktrees"} {
			if inner := filepath.Join(path, name); len(existing(inner)) > 0 {
				frozen = append(frozen, inner)
			} else if name == "commondir" || name == "config.worktree" {
				absent = append(absent, inner)
			}
		}
	}
	// Either would give git a config of the command's choosing.
	return existing(frozen...), existing(pinned...), func() {
		for _, path := range absent {
			_ = os.Remove(path)
		}
	}
}
