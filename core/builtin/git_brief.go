package builtin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	briefTimeout  = 2 * time.Second // for the changed files, since a turn's first request waits for them
	branchTimeout = 10 * time.Second
	maxBriefFiles = 10
	maxBriefName  = 200 // bytes
)

// gitBrief is the workspace's branch and the first of its changed files, or "" where it is in no repository.
func gitBrief(ctx context.Context, w *tool.Workspace) string {
	root := w.Jail.Folders().Roots[0]
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil && jail.Above(root) == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, branchTimeout)
	defer cancel()
	repo, err := openRepo(ctx, w, root)
	if err != nil {
		return "" // the git tool says why, if it is called
	}
	quick, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	state, err := repo.workState(quick, []string{"--", "."})
	if err != nil {
		branch, _ := repo.output(ctx, "branch", "--show-current")
		return fmt.Sprintf("Git branch: %s\nFor the changed files, ask git.", strings.TrimSpace(branch))
	}
	lines := []string{"Git branch: " + strings.TrimPrefix(state.branch, "## ")}
	for _, f := range state.files[:min(len(state.files), maxBriefFiles)] {
		lines = append(lines, f.state+" "+text.Head(repo.shortName(f.name), maxBriefName))
	}
	switch more := len(state.files) - maxBriefFiles; {
	case more > 0:
		lines = append(lines, fmt.Sprintf("and %d more", more))
	case len(state.uncertain) > 0:
		lines = append(lines, "Some files could not be compared.")
	case len(state.files) == 0:
		lines = append(lines, "Nothing is uncommitted.")
	}
	return strings.Join(lines, "\n")
}
