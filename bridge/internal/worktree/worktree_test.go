package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

// openAfter runs a script in a new repository "app" with the worktree "side", and opens the folder named.
func openAfter(t *testing.T, script, folder string) (*Repository, Worktree) {
	t.Parallel()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("it needs sh")
	}
	root := t.TempDir()
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.test",
		"GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a",
	}
	sh := exec.Command("sh", "-ec",
		"git init -q app; git -C app commit -q --allow-empty -m first; git -C app worktree add -q ../side; "+script)
	sh.Dir, sh.Env = root, env
	if out, err := sh.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r, err := Open(t.Context(), filepath.Join(root, folder), env)
	if err != nil {
		t.Fatal(err)
	}
	w, err := r.Find(t.Context(), "side")
	if err != nil {
		t.Fatal(err)
	}
	return r, w
}

func TestAWorktreeOnABranchWithNoCommitHasOnlyItsFiles(t *testing.T) {
	r, w := openAfter(t, "git -C side checkout -q --orphan pages; touch side/new", "app")
	work, err := r.Work(t.Context(), w)
	fake.Equal(t, "the error", err, nil)
	fake.Equal(t, "the uncommitted files", len(work.Uncommitted), 1)
}

func TestAWorktreeWithARelativeLinkFollowsItsRepository(t *testing.T) {
	r, w := openAfter(t, "echo gitdir: ../app/.git/worktrees/side >side/.git; mv app moved", "moved")
	_, err := r.Work(t.Context(), w)
	fake.Equal(t, "the error", err, nil)
}
