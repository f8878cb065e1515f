package builtin

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
)

// Git in the sandbox cannot read a secret file that it tracks. It calls such a file modified unless the index has
// its present size and time, and it fails if it has to count the lines of a modified one. So these files are
// compared before the command runs, outside the sandbox.

// hiddenFiles are the tracked files that the sandbox hides.
type hiddenFiles struct {
	modified  map[string][]string // by the top of each repository, names from that top
	uncertain []string            // absolute
}

// prepareGit readies a command for the sandbox. It returns the command to run, and a note to go with its output.
func prepareGit(ctx context.Context, w *tool.Workspace, command string, script shell.Script) (ready, note string) {
	runsGit := slices.ContainsFunc(script.Parts, func(p permissions.Part) bool {
		return filepath.Base(p.Words[0]) == "git"
	})
	// Whatever is not known to only read may run git in its turn, as make does for a version.
	if !runsGit && script.Risk == permissions.Read {
		return command, ""
	}
	hidden := hiddenFiles{modified: map[string][]string{}}
	tracked := w.Sandbox.Tracked()
	for _, top := range slices.Sorted(maps.Keys(tracked)) {
		if err := hidden.compare(ctx, w, top, tracked[top]); err != nil {
			hidden.uncertain = append(hidden.uncertain, tracked[top]...)
		}
	}
	if !runsGit { // a note about git would mostly be noise
		return command, ""
	}
	// Exclude the modified files from each diff that counts lines. Edit from the end, so that each offset still holds.
	var excluded []string
	calls := slices.SortedFunc(slices.Values(script.Git), func(a, b shell.GitCall) int { return b.End - a.End })
	for _, call := range calls {
		if call.Scope != shell.GitDiff || !call.Summary || call.NamesOnly || call.End == 0 || len(call.Dirs) != 1 {
			continue
		}
		top, names := hidden.countedBy(ctx, w, call)
		for _, name := range names {
			exclusion := " ':(top,exclude,literal)" + strings.ReplaceAll(name, "'", `'\''`) + "'"
			command = command[:call.End] + exclusion + command[call.End:]
			excluded = append(excluded, filepath.Join(top, name))
		}
	}
	return command, notCompared("they may hold secrets, though they have changed", shortPaths(w, excluded)) +
		notCompared("the sandbox hides them, so git may wrongly call them modified", shortPaths(w, hidden.uncertain))
}

// countedBy names the modified files whose lines a diff would count.
func (h *hiddenFiles) countedBy(ctx context.Context, w *tool.Workspace, call shell.GitCall) (top string, names []string) {
	if len(h.modified) == 0 {
		return "", nil
	}
	repo, err := openRepo(ctx, w, call.Dirs[0])
	if err != nil {
		return "", nil
	}
	// If this fails, so will the command, in git's own words.
	_ = repo.eachChange(ctx, "", func(c gitChange) {
		if c.onDisk && slices.Contains(h.modified[repo.top()], c.name) {
			names = append(names, c.name)
		}
	}, slices.Concat([]string{"diff", skipSubmodules}, rawChanges, call.Options, call.Operands)...)
	return repo.top(), names
}

// compare finds which of one repository's hidden files are modified. Like any git status, it has
// the index record the times of those that are not.
func (h *hiddenFiles) compare(ctx context.Context, w *tool.Workspace, top string, paths []string) error {
	repo, err := openRepo(ctx, w, top)
	if err != nil {
		return err
	}
	pathspec := []string{"--"}
	for _, path := range paths {
		pathspec = append(pathspec, ":(literal)"+path)
	}
	list := func(args ...string) (names []string) {
		if err == nil {
			err = repo.eachField(ctx, "", func(name string) { names = append(names, name) }, append(args, pathspec...)...)
		}
		return names
	}
	all := list("ls-files", "-z")
	modified := list("ls-files", "-z", "--modified")
	touched := list("diff-files", "-z", "--name-only", skipSubmodules)
	if err != nil {
		return err
	}
	uncertain, err := repo.uncertain(ctx, modified)
	if err != nil {
		return err
	}
	isModified := map[string]bool{}
	for _, name := range modified {
		isModified[name] = true
		h.modified[top] = append(h.modified[top], name)
		if uncertain[name] {
			h.uncertain = append(h.uncertain, filepath.Join(top, name))
		}
	}
	unchanged := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return isModified[name] })
	}
	return h.refresh(ctx, repo, unchanged(all), unchanged(touched))
}

// refresh brings the index up to date for files that are unchanged, of which some were touched.
func (h *hiddenFiles) refresh(ctx context.Context, repo *gitRepo, unchanged, touched []string) error {
	gitDir, err := repo.output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	index, err := os.Stat(filepath.Join(strings.TrimSuffix(gitDir, "\n"), "index"))
	if err != nil {
		return err
	}
	// Git trusts a file's time only if the index was written in a later second. The margin is for a coarse clock.
	const margin = 20 * time.Millisecond
	var trusted time.Time
	for _, name := range unchanged {
		path := filepath.Join(repo.top(), name)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		next := info.ModTime().Truncate(time.Second).Add(time.Second)
		if time.Until(next) > time.Second { // its time is in the future, which is too long to wait
			h.uncertain = append(h.uncertain, path)
		} else if next.After(trusted) {
			trusted = next
		}
	}
	if len(touched) == 0 && !index.ModTime().Before(trusted) {
		return nil
	}
	select {
	case <-time.After(time.Until(trusted.Add(margin))):
	case <-ctx.Done():
		return ctx.Err()
	}
	if len(touched) > 0 {
		repo.env = append(repo.env, "GIT_LITERAL_PATHSPECS=1")
		err = repo.eachField(ctx, strings.Join(touched, "\x00"), func(string) {},
			"add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul")
	} else {
		_, err = repo.output(ctx, "update-index", "--force-write-index")
	}
	return err
}

// shortPaths makes absolute paths relative to the workspace, and drops duplicates.
func shortPaths(w *tool.Workspace, paths []string) (short []string) {
	for _, path := range paths {
		if rel, err := filepath.Rel(w.Jail.Folders().Roots[0], path); err == nil && !slices.Contains(short, rel) {
			short = append(short, rel)
		}
	}
	return short
}
