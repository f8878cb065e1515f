package builtin

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
)

// This file runs git as the user would, with hooks and filters, and so only after the gate.

// gitFile is a line of git's short status.
type gitFile struct {
	state string // two letters: in the index, and on disk
	name  string // from the top of the repository
}

// runAsUser runs git with its hooks and filters, on an index file. If index is "", that is the repository's own.
func (c *gitChanges) runAsUser(
	ctx context.Context, index, stdin string, show func(string), args ...string,
) (tool.Result, error) {
	// Hooks and filters may need the user's other variables, such as those for SSH and LFS.
	env := child.GitEnv(c.repo.w.Environ())
	env = append(env, "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0")
	if index != "" {
		env = append(env, "GIT_INDEX_FILE="+index)
	}
	argv := append([]string{"git", "--no-pager", "-c", "core.quotePath=false"}, args...)
	spec := child.Spec{Argv: argv, Dir: c.top, Env: env, Stdin: strings.NewReader(stdin)}
	return execute(ctx, c.repo.w, spec, nil, show)
}

// runQuietly is runAsUser for a command whose output matters only if it fails.
func (c *gitChanges) runQuietly(ctx context.Context, index, stdin string, args ...string) error {
	result, err := c.runAsUser(ctx, index, stdin, func(string) {}, args...)
	if err == nil && result.Failed {
		return fmt.Errorf("git %s failed: %s", args[0], text.Clip(result.Text, 2000))
	}
	return err
}

// stage adds the files to an index. Their names go on stdin, where none can be taken for an option or a pattern.
func (c *gitChanges) stage(ctx context.Context, index string) error {
	var deleted, others strings.Builder
	for _, f := range c.files {
		if f.deleted() {
			deleted.WriteString(f.name + "\x00")
		} else {
			others.WriteString(f.name + "\x00")
		}
	}
	if deleted.Len() > 0 {
		err := c.runQuietly(ctx, index, deleted.String(), "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return err
		}
	}
	return c.runQuietly(ctx, index, others.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}
