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
	settleTimeout = 3 * time.Second // to finish a commit that was made as the call was stopped
	maxMessage    = 64 << 10
)

type gitCommitArgs struct {
	Message string   `json:"message,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

func gitCommit() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "git_commit", Title: "Commit", Kind: event.KindExecute, Risk: permissions.Write, Needs: needs("git"), Timeout: commitTimeout,
		Description: "Stage and commit only paths (both of a rename), or else what is staged. Omit message to have one written.",
	}, func(ctx context.Context, w *tool.Workspace, args gitCommitArgs) (tool.Plan, error) {
		message := strings.TrimSpace(args.Message)
		if len(message) > maxMessage || strings.ContainsRune(message, 0) {
			return tool.Plan{}, fmt.Errorf("message must be under %d KiB and hold no NUL; shorten it", maxMessage>>10)
		}
		c, err := findChanges(ctx, w, args.Paths)
		if err == nil {
			err = c.committable(ctx)
		}
		if err == nil && message == "" {
			message, err = c.message(ctx)
		}
		if err != nil {
			return tool.Plan{}, err
		}
		action := event.Action{Action: c.judged(), Title: c.title("Commit"), Detail: message + "\n\n" + c.list()}
		return tool.Plan{Action: action, Run: func(ctx context.Context, show func(string)) (tool.Result, error) {
			if err := errors.Join(c.still(ctx), c.committable(ctx)); err != nil {
				return tool.Result{}, err
			}
			return c.commit(ctx, message, show)
		}}, nil
	})
}

func (c *gitChanges) has(name string) bool {
	_, err := os.Lstat(filepath.Join(c.gitDir, name))
	return err == nil
}

// underWay names the operation that the next commit would conclude, if any.
func (c *gitChanges) underWay() string {
	for mark, name := range map[string]string{"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if c.has(mark) {
			return name
		}
	}
	return ""
}

// committable finds what would stop git, before the user or the model is asked for anything.
func (c *gitChanges) committable(ctx context.Context) error {
	switch conflict, operation := slices.IndexFunc(c.files, gitFile.conflicted), c.underWay(); {
	case c.has("rebase-apply") || c.has("rebase-merge/stopped-sha") && !c.has("rebase-merge/amend"):
		return errors.New(`git has stopped in replaying a commit, whose author and message a new one would lose; ` +
			`stage the resolved files with git_add, then run "git -c core.editor=true rebase --continue" (or "git am --continue")`)
	case operation != "" && len(c.paths) > 0:
		return fmt.Errorf("a %s is in progress, and is committed only as a whole; stage the resolved files with git_add, then call git_commit with no paths", operation)
	case conflict >= 0:
		return fmt.Errorf("%s has a conflict; resolve it, and stage it with git_add", c.short(c.files[conflict]))
	case len(c.files) == 0 && len(c.paths) > 0:
		return errors.New("nothing has changed at these paths, so there is nothing to commit; look at git's status")
	case len(c.files) == 0 && operation != "merge":
		return errors.New("nothing is staged; give the files to commit in paths")
	case c.has("index.lock"):
		return fmt.Errorf("another git is at work here; try again, or if none is running ask the user to remove %s", filepath.Join(c.gitDir, "index.lock"))
	}
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		_, err := c.repo.whole(ctx, "var", who)
		if _, failed := errors.AsType[gitFailure](err); failed {
			return fmt.Errorf(`git does not know who is committing; ask the user to set user.name and user.email with "git config --global" (%w)`, err)
		} else if err != nil {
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
	if err == nil {
		err = copyIndex(filepath.Join(c.gitDir, "index"), index)
	}
	if err == nil && len(c.paths) > 0 {
		if err = c.step(ctx, index, "", "read-tree", "--reset", base); err == nil {
			err = c.stage(ctx, index)
		}
	}
	if err != nil {
		return tool.Result{}, err
	}
	result, failure := c.asUser(ctx, index, message+"\n", show, "commit", "--cleanup=whitespace", "--file=-")

	// A stop may have come after the commit, during its last hook.
	patient, cancel := bounded.Linger(ctx, settleTimeout)
	defer cancel()
	head, err := c.base(patient)
	switch {
	case err != nil:
		return result, fmt.Errorf("%w; look at git's log, %w", err, tool.ErrUnknown)
	case head == base || result.Failed && failure == nil:
		result.Text += "\n[Nothing was committed, and the index is as it was.]"
		return result, failure
	case failure != nil:
		result = tool.Result{Text: fmt.Sprintf("%s\n[The commit %.12s was made, and then git was stopped.]", result.Text, head)}
	}
	if err := c.settle(patient, base, head); err != nil {
		result.Text += fmt.Sprintf("\n[The commit was made, but the index lacks it; run git reset on its files. %v]", err)
	}
	return result, nil
}

// base is the last commit, or before the first one the empty tree.
func (c *gitChanges) base(ctx context.Context) (string, error) {
	out, err := c.repo.whole(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if _, unborn := errors.AsType[gitFailure](err); unborn {
		return c.repo.emptyTree(ctx)
	}
	return strings.TrimSpace(out), err
}

// copyIndex keeps the time, by which git knows whose recorded sizes and times to distrust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// settle brings the real index up to the commit, for the files that were named or that a hook added.
func (c *gitChanges) settle(ctx context.Context, base, head string) error {
	changed, err := c.repo.whole(ctx, "diff-tree", "-r", "--name-only", "--no-renames", "-z", base, head)
	if err != nil {
		return err
	}
	names := strings.FieldsFunc(changed, func(r rune) bool { return r == 0 })
	for _, f := range c.files {
		names = append(names, f.name)
	}
	if slices.Sort(names); len(names) == 0 {
		return nil
	}
	pathspecs := ":(literal)" + strings.Join(slices.Compact(names), "\x00:(literal)")
	return c.step(ctx, "", pathspecs, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}
