package jail

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/internal/subtree"
)

// gitConfigTimeout ends a git that waits on a config which includes a pipe.
const gitConfigTimeout = 5 * time.Second

// hookNames are those of githooks(5).
var hookNames = []string{
	"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
	"commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-receive", "update",
	"proc-receive", "post-receive", "post-update", "reference-transaction", "push-to-checkout", "pre-auto-gc",
	"post-rewrite", "sendemail-validate", "fsmonitor-watchman", "post-index-change",
	"p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit",
}

// GitStartup is what git runs or obeys in one repository, wherever its config puts that. The paths need not exist.
type GitStartup struct {
	Hooks    []string // folders
	Scripts  []string // the files elsewhere that are hooks, that hooks are links to, or that the config runs as hooks
	Settings []string // the files of its config
	Personal []string // the user's own settings, and the files that those have git read
}

// Paths lists the hooks, the scripts and the settings together.
func (g GitStartup) Paths() []string {
	return slices.Concat(g.Hooks, g.Scripts, g.Settings)
}

// gitStartupCache remembers the GitStartup of each repository until a file that it came from changes.
type gitStartupCache struct {
	mu    sync.Mutex
	byTop map[string]*gitStartupEntry
}

type gitStartupEntry struct {
	GitStartup
	sources     []string // the files that it came from
	fingerprint string   // of the sources, when they were read
}

// GitStartup finds the hooks and the settings of the repository whose working tree is at top.
func (j *Jail) GitStartup(top string) GitStartup {
	j.git.mu.Lock()
	defer j.git.mu.Unlock()
	entry := j.git.byTop[top]
	if entry == nil || entry.fingerprint != fingerprint(entry.sources) {
		entry = readGitStartup(top, j.folders.Home)
		if j.git.byTop == nil {
			j.git.byTop = map[string]*gitStartupEntry{}
		}
		j.git.byTop[top] = entry
	}
	return entry.GitStartup
}

// isGitStartup reports whether a path is a startup file of a repository that holds it or the workspace.
func (j *Jail) isGitStartup(path string) bool {
	var tops []string
	for _, dir := range append([]string{path}, j.folders.Roots...) {
		for ; !isFileSystemRoot(dir); dir = filepath.Dir(dir) {
			if hasGitEntry(dir) && !slices.Contains(tops, dir) {
				tops = append(tops, dir)
			}
		}
	}
	for _, top := range tops {
		for _, guarded := range j.GitStartup(top).Paths() {
			if subtree.Holds([]string{permissions.FoldName(guarded)}, permissions.FoldName(path)) {
				return true
			}
		}
	}
	return false
}

// fingerprint changes whenever one of the files is changed, made or removed.
func fingerprint(paths []string) string {
	var out strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&out, info.Size(), info.ModTime().UnixNano())
		}
		out.WriteByte(0)
	}
	return out.String()
}

// readGitStartup asks git where a repository's hooks and settings are.
func readGitStartup(top, home string) *gitStartupEntry {
	personal := []string{filepath.Join(home, ".gitconfig"), filepath.Join(home, ".config/git/config")}
	if moved := os.Getenv("GIT_CONFIG_GLOBAL"); filepath.IsAbs(moved) {
		personal = append(personal, moved)
	}
	found := GitStartup{Settings: slices.Clone(personal), Personal: personal}
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		for _, name := range []string{"config", "ignore", "attributes"} {
			found.Personal = append(found.Personal, filepath.Join(dir, "git", name))
		}
	}
	watched := []string{filepath.Join(top, ".git")} // if git cannot open the repository now, it may once this changes

	dirs := strings.Split(runGit(top, home, "rev-parse", "--git-dir", "--git-common-dir"), "\n")
	if len(dirs) > 2 { // two lines, and the nothing after the second
		own, common := configPath(dirs[0], top, home), configPath(dirs[1], top, home)
		found.Hooks = append(found.Hooks, filepath.Join(common, "hooks"))
		found.Settings = append(found.Settings, filepath.Join(common, "config"), filepath.Join(own, "config.worktree"))
		// An include may depend on the branch, which is in one of these.
		watched = []string{filepath.Join(own, "HEAD"), filepath.Join(own, "reftable", "tables.list")}
	}
	found.addConfig(top, home)
	slices.Sort(found.Settings)
	found.Settings = slices.Compact(found.Settings)

	entry := &gitStartupEntry{sources: slices.Concat(watched, found.Settings, found.Hooks)}
	entry.fingerprint = fingerprint(entry.sources)
	entry.Settings = realPaths(found.Settings)
	entry.Personal = realPaths(found.Personal)
	entry.Scripts = realPaths(found.Scripts)
	for _, folder := range realPaths(found.Hooks) {
		entry.addHookFolder(folder, top)
	}
	return entry
}

// addConfig adds each file that git's config comes from or includes, its hooks, and each core.hooksPath.
// Git obeys only the last of those values, but another becomes the last once a branch or a file changes.
func (g *GitStartup) addConfig(top, home string) {
	// The fields come in pairs: an origin, then a key and its value on two lines.
	fields := strings.Split(runGit(top, home, "config", "--list", "--show-origin", "-z"), "\x00")
	for i := 0; i+1 < len(fields); i += 2 {
		includeDir := top
		isPersonal := false
		if origin, inFile := strings.CutPrefix(fields[i], "file:"); inFile {
			origin = configPath(origin, top, home)
			g.Settings = append(g.Settings, origin)
			includeDir = filepath.Dir(origin)
			isPersonal = slices.Contains(g.Personal, origin)
		}
		key, value, _ := strings.Cut(fields[i+1], "\n")
		switch {
		case value == "":
			continue
		case key == "core.hookspath":
			g.Hooks = append(g.Hooks, configPath(value, top, home))
		case strings.HasPrefix(key, "hook.") && strings.HasSuffix(key, ".command"):
			if program, _, _ := strings.Cut(value, " "); strings.Contains(program, "/") { // any other is on the PATH
				g.Scripts = append(g.Scripts, configPath(strings.Trim(program, `"'`), top, home))
			}
		case isPersonal && (key == "core.excludesfile" || key == "core.attributesfile"):
			g.Personal = append(g.Personal, configPath(value, top, home))
		case key == "include.path", strings.HasPrefix(key, "includeif.") && strings.HasSuffix(key, ".path"):
			included := configPath(value, includeDir, home)
			g.Settings = append(g.Settings, included)
			if isPersonal {
				g.Personal = append(g.Personal, included)
			}
		}
	}
}

// addHookFolder adds a folder of hooks, and the files that its hooks are links to. A folder that holds
// the whole project has much besides hooks, so there only the files with a hook's name are added.
func (g *GitStartup) addHookFolder(folder, top string) {
	holdsProject := subtree.Holds([]string{folder}, top)
	if !holdsProject {
		g.Hooks = append(g.Hooks, folder)
	}
	for _, name := range hookNames {
		hook := filepath.Join(folder, name)
		_, err := os.Readlink(hook)
		if isLink := err == nil; isLink || holdsProject {
			g.Scripts = append(g.Scripts, realPathOrSame(hook))
		}
	}
}

// configPath makes a path from git's config absolute. A relative one starts at dir.
func configPath(name, dir, home string) string {
	name = strings.TrimPrefix(name, ":(optional)")
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// runGit gives no output if git is missing or fails, and then git runs no hook either.
// The subcommands that it is used for start no program, whatever the config says.
func runGit(top, home string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), gitConfigTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager", "-c", "safe.directory=*"}, args...)...)
	cmd.Dir = top
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		needed := slices.Contains([]string{"PATH", "HOME", "XDG_CONFIG_HOME", "SYSTEMROOT"}, name)
		if needed || strings.HasPrefix(name, "GIT_CONFIG_") {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	if home != "" {
		cmd.Env = append(cmd.Env, "HOME="+home)
	}
	out, _ := cmd.Output()
	return string(out)
}
