package search

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions/jail"
)

// maxGitFile is how many bytes are read of an ignore file or a file of settings.
const maxGitFile = 1 << 20

// rulesAbove gathers what applies in a folder from its repository and the
// folders above it. With no repository, the workspace stands in for one. A folder
// that is itself ignored was asked for by name, so none applies.
func (s Scope) rulesAbove(ctx context.Context, place jail.Place) *rules {
	start := asPrefix(place.Name)
	top, r := start, s.repositoryRules(ctx, start)
	for dir := place.Name; r == nil && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		top = asPrefix(dir)
		r = s.repositoryRules(ctx, top)
	}
	if r == nil {
		r = new(rules)
		workspace, err := s.Jail.Resolve(".")
		top = asPrefix(workspace.Name)
		if err != nil || !strings.HasPrefix(start, top) {
			return r
		}
	}
	for dir := top; dir != start; dir += "/" {
		if info, err := os.Lstat(dir + ".gitignore"); err == nil && info.Mode().IsRegular() {
			r = r.with(readGitFile(dir+".gitignore"), dir)
		}
		base, _, _ := strings.Cut(start[len(dir):], "/")
		dir += base
		if r.ignore(dir, true) {
			return &rules{fold: r.fold, index: r.index}
		}
	}
	return r
}

// asPrefix spells a folder with slashes, and with one at its end.
func asPrefix(dir string) string { return strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/" }

// repositoryRules are the user's own excludes and then the repository's, or nil if
// the folder with the prefix top is not the top of one.
func (s Scope) repositoryRules(ctx context.Context, top string) *rules {
	git := top + ".git"
	if to, ok := strings.CutPrefix(readGitFile(git), "gitdir:"); ok { // a worktree or a submodule
		git = s.locate(top, strings.TrimSpace(to))
		git = cmp.Or(s.locate(git, strings.TrimSpace(readGitFile(git+"/commondir"))), git)
	}
	if _, err := os.Lstat(git + "/HEAD"); err != nil {
		return nil
	}
	user := cmp.Or(s.getenv("XDG_CONFIG_HOME"), "~/.config") + "/git/"
	files := []string{user + "config", "~/.gitconfig"}
	if only := s.getenv("GIT_CONFIG_GLOBAL"); only != "" {
		files = []string{only}
	}
	config := gitConfig{excludesFile: user + "ignore"}
	for _, name := range append(files, git+"/config") {
		config.read(s.locate(top, name), s.locate)
	}
	if config.needsGit {
		asked := s.askGit(ctx, top, "config", "--default="+user+"ignore", "--type=path", "--get", "core.excludesFile")
		if name, answered := strings.CutSuffix(asked, "\n"); answered {
			config.excludesFile = name
		}
	}
	r := &rules{fold: config.ignoreCase, index: s.indexOf(ctx, top, config.ignoreCase)}
	r = r.with(readGitFile(s.locate(top, config.excludesFile)), top)
	return r.with(readGitFile(git+"/info/exclude"), top)
}

// locate resolves a path from git's files against the folder from. It returns "" if either is unknown.
func (s Scope) locate(from, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		from, name = s.Jail.Home(), rest
	}
	switch {
	case filepath.IsAbs(name):
		return name
	case from == "" || name == "":
		return ""
	}
	return filepath.Join(from, name)
}

func (s Scope) getenv(name string) string {
	if s.Environ == nil {
		return ""
	}
	return child.Getenv(s.Environ(), name)
}

// readGitFile returns "" for a file that cannot be read. Git, too, goes on without it.
func readGitFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return readOpened(os.Open(path))
}

func readOpened(f io.ReadCloser, err error) string {
	if err != nil {
		return ""
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, maxGitFile))
	return string(content)
}
