package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Work is what a worktree alone holds.
type Work struct {
	Commits     int      // that no other branch has, here or on a remote
	Uncommitted []string // files
	Ignored     []string // files that git ignores

	copies []string // untracked files that the repository's own checkout has as well
}

// Work finds out what would be lost with a worktree.
func (r *Repository) Work(ctx context.Context, w Worktree) (work Work, err error) {
	args := []string{"rev-list", "--count"}
	if unborn := strings.Trim(w.head, "0") == ""; !unborn {
		args = append(args, w.head)
	}
	args = append(args, "--not")
	if w.Branch != "" {
		args = append(args, "--exclude="+w.Branch)
	}
	count, err := r.git(ctx, r.top, append(args, "--branches", "--remotes")...)
	if err != nil {
		return work, err
	}
	work.Commits, err = strconv.Atoi(strings.TrimSpace(count))
	if err != nil || !exists(w.Path) {
		return work, err
	}
	main, _, err := r.list(ctx)
	if err != nil {
		return work, err
	}
	status, err := r.git(ctx, w.Path, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored", "--ignore-submodules=none")
	for _, line := range fields(status) {
		state, name := line[:2], line[3:]
		switch {
		case (state == "??" || state == "!!") && isCopy(filepath.Join(main, name), filepath.Join(w.Path, name)):
			work.copies = append(work.copies, name)
		case state == "!!":
			work.Ignored = append(work.Ignored, name)
		default:
			work.Uncommitted = append(work.Uncommitted, name)
		}
	}
	return work, err
}

// Remove removes a worktree unless that would lose work. Ignored says that files which git ignores are no work.
// It returns the worktree's branch if that stays.
func (r *Repository) Remove(ctx context.Context, w Worktree, ignored bool) (keptBranch string, err error) {
	work, err := r.Work(ctx, w)
	switch {
	case err != nil:
		return "", err
	case w.Path == r.top:
		return "", fmt.Errorf("you are in the worktree %s; run this from the repository's own folder", w.Name)
	case len(work.Uncommitted) > 0:
		return "", fmt.Errorf("the worktree %s has uncommitted work, such as %q; commit and merge it, or discard it in %s",
			w.Name, work.Uncommitted[0], w.Path)
	case work.Commits > 0:
		return "", fmt.Errorf(`the worktree %s has commits that no other branch has; merge or push them. `+
			`After a squash or a rebase, use "git worktree remove"`, w.Name)
	case len(work.Ignored) > 0 && !ignored:
		return "", fmt.Errorf("the worktree %s has files of its own that git ignores, such as %q; "+
			"add --ignored to delete those too", w.Name, work.Ignored[0])
	}
	main, _, err := r.list(ctx)
	if err != nil {
		return "", err
	}
	for _, name := range work.copies { // git would take the untracked ones for work
		_ = os.Remove(filepath.Join(w.Path, name))
	}
	if _, err := r.git(ctx, r.top, "worktree", "remove", w.Path); err != nil {
		_ = copyFiles(main, w.Path, work.copies) // the caller needs git's reason
		return "", err
	}
	if parent := filepath.Dir(w.Path); strings.HasSuffix(parent, ".worktrees") {
		_ = os.Remove(parent) // if it is empty
	}
	if w.Branch != branchPrefix+w.Name {
		return w.Branch, nil
	}
	if _, err := r.git(ctx, r.top, "branch", "--delete", w.Branch); err != nil {
		return w.Branch, nil //nolint:nilerr // git keeps a branch that HEAD lacks
	}
	return "", nil
}
