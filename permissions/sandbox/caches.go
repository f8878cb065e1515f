package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

// Build tools trust their caches, so a command that could write to the user's would run code outside the sandbox
// later, in any project. Sandboxed commands get caches of their own instead, one set for each workspace.

// maxCacheAge is how long the caches of a workspace are kept after their last use.
const maxCacheAge = 30 * 24 * time.Hour

// cacheVariables gives, for each variable that moves a cache, its folder among the workspace's.
var cacheVariables = map[string]string{
	"GOCACHE":               "go-build",
	"GOPATH":                "go",
	"GOMODCACHE":            "go/pkg/mod",
	"GOLANGCI_LINT_CACHE":   "golangci-lint",
	"STATICCHECK_CACHE":     "staticcheck",
	"CARGO_HOME":            "cargo",
	"CCACHE_DIR":            "ccache",
	"SCCACHE_DIR":           "sccache",
	"PIP_CACHE_DIR":         "pip",
	"UV_CACHE_DIR":          "uv",
	"npm_config_cache":      "npm",
	"YARN_CACHE_FOLDER":     "yarn",
	"YARN_GLOBAL_FOLDER":    "yarn-global",
	"BUN_INSTALL_CACHE_DIR": "bun",
	"DENO_DIR":              "deno",
	"ZIG_GLOBAL_CACHE_DIR":  "zig",
}

// seed is a part of a tool's folder whose files are linked to from the sandbox's. Go and Cargo build from their
// downloads, so without those a project that builds offline would need the network.
type seed struct {
	manifest string // the file of a project that needs it; "" for any
	from, to string
}

func seeds(home string, getenv func(string) string) []seed {
	goPath := append(filepath.SplitList(getenv("GOPATH")), filepath.Join(home, "go"))[0]
	modules := cmp.Or(getenv("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	cargo := cmp.Or(getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	return []seed{
		{"go.mod", filepath.Join(modules, "cache", "download"), "go/pkg/mod/cache/download"},
		{"go.mod", filepath.Join(goPath, "bin"), "go/bin"},
		{"Cargo.toml", filepath.Join(cargo, "registry", "cache"), "cargo/registry/cache"},
		{"Cargo.toml", filepath.Join(cargo, "registry", "index"), "cargo/registry/index"},
		{"", filepath.Join(cargo, "config.toml"), "cargo/config.toml"},
	}
}

// userCache is tenon's folder among the user's caches. It is "" where there is no home folder.
func (s *Sandbox) userCache(getenv func(string) string) string {
	home := s.jail.Home()
	if home == "" {
		return ""
	}
	base := filepath.Join(home, ".cache")
	if runtime.GOOS == "darwin" {
		base = filepath.Join(home, "Library", "Caches")
	}
	base = append(existing(getenv("XDG_CACHE_HOME"), base), base)[0]
	return filepath.Join(base, "tenon")
}

// cacheFolder names the workspace's caches, which need not exist. It is "" where there is no home folder.
func (s *Sandbox) cacheFolder(getenv func(string) string) string {
	cache := s.userCache(getenv)
	if cache == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(s.jail.Folders().Roots[0]))
	return filepath.Join(cache, "sandbox", hex.EncodeToString(sum[:8]))
}

// openCaches makes the workspace's caches writable, and returns the variables that lead there. A reading command gets
// them only once they exist, since they may then hold a package that the user's lack.
func (s *Sandbox) openCaches(l *limits, getenv func(string) string) (env []string) {
	dir := s.cacheFolder(getenv)
	reading := l.readable != nil
	if dir == "" || reading && !exists(dir) {
		return nil
	}
	if err := ensureOwnFolder(dir); err != nil {
		return nil // tools then find the user's caches read-only, and the result says so
	}
	all := seeds(s.jail.Home(), getenv)
	s.cachesOnce.Do(func() {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst they are fetched again
		removeOldCaches(filepath.Dir(dir))
	})
	for _, seed := range all {
		if reading {
			l.readable = append(l.readable, existing(seed.from)...)
		}
		if !s.hasManifest(seed.manifest) {
			continue
		}
		link, _ := s.seeded.LoadOrStore(seed.to, new(sync.Once))
		link.(*sync.Once).Do(func() { seed.link(dir) })
	}
	for name, folder := range cacheVariables {
		if !subtree.Holds(l.writable, getenv(name)) { // else the user has put it where commands may write
			env = append(env, name+"="+filepath.Join(dir, folder))
		}
	}
	if !subtree.Holds(l.writable, dir) {
		l.writable = append(l.writable, dir)
	}
	// No hard link can cross from one mount to another, and uv warns each time that it tries.
	return append(env, "UV_LINK_MODE="+cmp.Or(getenv("UV_LINK_MODE"), "copy"))
}

// hasManifest reports whether the workspace, its repository or a folder just below has a file of this name.
func (s *Sandbox) hasManifest(name string) bool {
	return slices.ContainsFunc(s.tops(), func(top string) bool {
		if exists(filepath.Join(top, name)) {
			return true
		}
		below, _ := fs.Glob(os.DirFS(top), "*/"+name) // the pattern is valid
		return len(below) > 0
	})
}

// link adds a link in dir to each of the user's files. Whatever fails here is downloaded when it is needed.
func (s seed) link(dir string) {
	root, err := os.OpenRoot(dir) // commands write there, and may have left a link that leads out
	if err != nil {
		return
	}
	defer root.Close()
	// A tool cannot download a file again through a link to one that the user has since removed.
	_ = fs.WalkDir(root.FS(), s.to, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink && !leadsSomewhere(filepath.Join(dir, name)) {
			_ = root.Remove(name)
		}
		return nil
	})
	for _, from := range existing(s.from) {
		_ = root.MkdirAll(filepath.Dir(s.to), 0o755)
		_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
			name := filepath.Join(s.to, strings.TrimPrefix(path, from))
			switch {
			case err != nil || isRewritten(path):
			case entry.IsDir():
				_ = root.Mkdir(name, 0o755)
			default:
				_ = root.Symlink(path, name)
			}
			return nil //nolint:nilerr // what cannot be read is passed over
		})
	}
}

func leadsSomewhere(link string) bool {
	_, err := os.Stat(link)
	return err == nil
}

// isRewritten reports whether go writes to a file of its cache in place, which it could not do through a link.
func isRewritten(path string) bool {
	return filepath.Base(path) == "list" || slices.Contains([]string{".lock", ".ziphash"}, filepath.Ext(path))
}

func removeOldCaches(parent string) {
	entries, _ := os.ReadDir(parent) // what is missed now goes another time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxCacheAge {
			removeTree(filepath.Join(parent, entry.Name()))
		}
	}
}

// removeTree is os.RemoveAll for a tree that may have read-only folders, as Go's modules are.
func removeTree(dir string) {
	if err := os.RemoveAll(dir); err == nil {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what stays is tried again by a later process
}
