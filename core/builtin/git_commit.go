package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/bounded"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

const (
	commitTimeout = 5 * time.Minute // hooks may run a project's tests
	finishTimeout = 3 * time.Second // to finish a commit that was made as the call was stopped
	maxMessage    = 64 << 10        // bytes
)

type gitCommitArgs struct {
	Message string   `json:"message,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

func gitCommit() *tool.Tool {
	return tool.New(tool.Spec{
		Name:    "git_commit",
		Title:   "Commit",
		Kind:    event.KindExecute,
		Risk:    permissions.Write,
		Needs:   needsProgram("git"),
		Timeout: commitTimeout,
		Description: "Stage and commit only paths (both of a rename), or else what is staged. " +
			"Omit message to have one written.",
	}, func(ctx context.Context, w *tool.Workspace, args gitCommitArgs) (tool.Plan, error) {
		message := strings.TrimSpace(args.Message)
		if len(message) > maxMessage || strings.ContainsRune(message, 0) {
			return tool.Plan{}, fmt.Errorf("message must be under %d KiB and hold no NUL; shorten it", maxMessage>>10)
		}
		c, err := findChanges(ctx, w, args.Paths)
		if err != nil {
			return tool.Plan{}, err
		}
		if err := c.checkCommittable(ctx); err != nil {
			return tool.Plan{}, err
		}
		if message == "" {
			message, err = c.message(ctx)
			if err != nil {
				return tool.Plan{}, err
			}
		}
		action := event.Action{Action: c.gateAction(), Title: c.title("Commit"), Detail: message + "\n\n" + c.list()}
		others := c.noteOthers(ctx, &action)
		return tool.Plan{Action: action, Run: func(ctx context.Context, show func(string)) (tool.Result, error) {
			if err := errors.Join(c.checkUnchanged(ctx), c.checkCommittable(ctx)); err != nil {
				return tool.Result{}, err
			}
			result, err := c.commit(ctx, message, show)
			if others != "" && err == nil && !result.Failed {
				result.Text += "\n[" + others + "]"
			}
			return result, err
		}}, nil
	})
}

// inGitDir reports whether a file exists in the repository's .git folder.
func (c *gitChanges) inGitDir(name string) bool {
	_, err := os.Lstat(filepath.Join(c.gitDir, name))
	return err == nil
}

// operation names the merge, cherry-pick or revert that the next commit would conclude, or is "".
func (c *gitChanges) operation(ctx context.Context) string {
	if c.inGitDir("MERGE_HEAD") {
		return "merge"
	}
	// These two are refs, which a reftable keeps in no file of their own.
	for ref, name := range map[string]string{"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if c.inGitDir(ref) || c.inGitDir("reftable") && c.repo.hasRef(ctx, ref) {
			return name
		}
	}
	return ""
}

// checkCommittable finds what would stop git, before the user or the model is asked for anything.
func (c *gitChanges) checkCommittable(ctx context.Context) error {
	conflict := slices.IndexFunc(c.files, gitFile.conflicted)
	operation := c.operation(ctx)
	switch {
	case c.inGitDir("rebase-apply") || c.inGitDir("rebase-merge/stopped-sha") && !c.inGitDir("rebase-merge/amend"):
		return errors.New(`git has stopped in replaying a commit, whose author and message a new one would lose; ` +
			`stage the resolved files with git_add, ` +
			`then run "git -c core.editor=true rebase --continue" (or "git am --continue")`)
	case operation != "" && len(c.paths) > 0:
		return fmt.Errorf("a %s is in progress, and is committed only as a whole; "+
			"stage the resolved files with git_add, then call git_commit with no paths", operation)
	case conflict >= 0:
		return fmt.Errorf("%s has a conflict; resolve it, and stage it with git_add", c.short(c.files[conflict]))
	case len(c.files) == 0 && len(c.paths) > 0:
		return errors.New("nothing has changed at these paths, so there is nothing to commit; look at git's status")
	case len(c.files) == 0 && operation != "merge":
		return errors.New("nothing is staged; give the files to commit in paths")
	case c.inGitDir("index.lock"):
		return fmt.Errorf("another git is at work here; try again, or if none is running ask the user to remove %s",
			filepath.Join(c.gitDir, "index.lock"))
	}
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		_, err := c.repo.output(ctx, "var", who)
		if _, failed := errors.AsType[gitFailure](err); failed {
			return fmt.Errorf(`git does not know who is committing; `+
				`ask the user to set user.name and user.email with "git config --global" (%w)`, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commit works in a copy of the index, so that no failure, hook or crash can spoil what the user has staged.
func (c *gitChanges) commit(ctx context.Context, message string, show func(string)) (tool.Result, error) {
	scratch, err := os.MkdirTemp("", "tenon-commit-")
	if err != nil {
		return tool.Result{}, err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	base, err := c.base(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if err := c.buildIndex(ctx, index, base); err != nil {
		return tool.Result{}, err
	}
	result, failure := c.runAsUser(ctx, index, message+"\n", show, "commit", "--cleanup=whitespace", "--file=-")

	// The call may have been stopped after the commit was made, during its last hook. Only HEAD can tell.
	ctx, cancel := bounded.Linger(ctx, finishTimeout)
	defer cancel()
	head, err := c.base(ctx)
	switch {
	case err != nil:
		return result, fmt.Errorf("%w; look at git's log, %w", err, tool.ErrUnknown)
	case head == base || result.Failed && failure == nil:
		result.Text += "\n[Nothing was committed, and the index is as it was.]"
		return result, failure
	case failure != nil:
		note := fmt.Sprintf("\n[The commit %.12s was made, and then git was stopped.]", head)
		result = tool.Result{Text: result.Text + note}
	}
	if err := c.syncIndex(ctx, base, head); err != nil {
		result.Text += fmt.Sprintf("\n[The commit was made, but the index lacks it; run git reset on its files. %v]", err)
	}
	return result, nil
}

// buildIndex writes the index to commit from: what is staged, or with paths only their changes on top of base.
func (c *gitChanges) buildIndex(ctx context.Context, index, base string) error {
	if err := copyIndex(filepath.Join(c.gitDir, "index"), index); err != nil {
		return err
	}
	if len(c.paths) == 0 {
		return nil
	}
	if err := c.runQuietly(ctx, index, "", "read-tree", "--reset", base); err != nil {
		return err
	}
	return c.stage(ctx, index)
}

// base is the last commit, or before the first one the empty tree.
func (c *gitChanges) base(ctx context.Context) (string, error) {
	out, err := c.repo.output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if _, unborn := errors.AsType[gitFailure](err); unborn {
		return c.repo.emptyTree(ctx)
	}
	return strings.TrimSpace(out), err
}

// copyIndex keeps the index's modification time. Git compares each entry's time with that,
// to find the files that may have changed in the same second in which they were staged.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// syncIndex brings the real index up to the commit, for the files that were named or that a hook added.
func (c *gitChanges) syncIndex(ctx context.Context, base, head string) error {
	changed, err := c.repo.output(ctx, "diff-tree", "-r", "--name-only", "--no-renames", "-z", base, head)
	if err != nil {
		return err
	}
	names := strings.FieldsFunc(changed, func(r rune) bool { return r == 0 })
	for _, f := range c.files {
		names = append(names, f.name)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	pathspecs := ":(literal)" + strings.Join(slices.Compact(names), "\x00:(literal)")
	return c.runQuietly(ctx, "", pathspecs, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}
