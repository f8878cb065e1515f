package checkpoint

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions/jail"
)

// Head is where git's HEAD is. It is zero with no git, no repository or no commit.
func (w Workspace) Head(ctx context.Context) event.Head {
	root := w.Jail.Folders().Roots[0]
	isTop := func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		return err == nil
	}
	if !isTop(root) && !slices.ContainsFunc(jail.Above(root), isTop) { // which spares starting a process
		return event.Head{}
	}
	var out bytes.Buffer
	argv := []string{"git", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"}
	git, err := child.Start(child.Spec{Argv: argv, Dir: root, Env: child.GitEnv(w.Environ()), Stdout: &out})
	if err != nil {
		return event.Head{}
	}
	_, _ = git.Wait(ctx) // a failure prints no two lines
	lines := strings.Fields(out.String())
	if len(lines) != 2 {
		return event.Head{}
	}
	branch, onBranch := strings.CutPrefix(lines[1], "refs/heads/")
	if !onBranch {
		branch = ""
	}
	return event.Head{Commit: lines[0], Branch: branch}
}
