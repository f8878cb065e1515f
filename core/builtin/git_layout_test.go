//go:build unix

package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/sandbox"
)

// needsGit skips a test of what git has had only since version 2.minor.
func (c checkout) needsGit(minor int) {
	c.t.Helper()
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(c.git("version"), "git version %d.%d", &hasMajor, &hasMinor)
	c.check(err)
	if hasMajor == 2 && hasMinor < minor {
		c.t.Skipf("it needs git 2.%d", minor)
	}
}

func (c checkout) needsSandbox() {
	c.t.Helper()
	c.w.Sandbox = sandbox.New(sandbox.Options{}, c.w.Jail)
	if c.w.Sandbox.Cover(nil) != permissions.Full {
		c.t.Skip("this system has no full sandbox")
	}
}

// conflict stops an operation on the branch "side" at the file a.
func (c checkout) conflict(operation string) {
	c.commit("Begin", "a", "1\n")
	c.git("checkout", "-q", "-b", "side")
	c.commit("Theirs\n\n#7 is fixed", "a", "2\n", "b", "")
	c.git("checkout", "-q", "main")
	c.commit("Ours", "a", "3\n")
	_, _ = c.try("", operation, "side")
	c.put("a", "5\n")
	c.git("add", "a")
}

func TestACherryPickIsSeenWhereRefsAreNoFiles(t *testing.T) {
	c := newCheckout(t)
	c.needsGit(45)
	c.check(os.RemoveAll(c.path(".git")))
	c.git("init", "-q", "-b", "main", "--ref-format=reftable", "--object-format=sha256")
	c.conflict("cherry-pick")
	c.refuses("git_commit", paths("a"), "a cherry-pick is in progress")
}

func TestAPreparedMessageLosesTheCommentsOfTheUsersCharacter(t *testing.T) {
	c := newCheckout(t)
	c.git("config", "core.commentChar", ";")
	c.conflict("cherry-pick")
	c.does("git_commit", fields{})
	fake.Equal(t, "the message", c.git("log", "-1", "--format=%B"), "Theirs\n\n#7 is fixed")
}

func TestAHookInTheConfigDoesNotRunWhenASecretIsCompared(t *testing.T) {
	c := newCheckout(t)
	c.needsGit(54)
	c.needsSandbox()
	c.commit("Begin", ".env", "word\n")
	program, ran := trap(t)
	c.git("config", "hook.mine.event", "post-index-change")
	c.git("config", "hook.mine.command", program)
	c.stale(".env")
	fake.Lacks(t, c.confined(permissions.Read, "git status --short"), ".env")
	fake.Equal(t, "the hook having run", ran(), false)
}

func TestEachWayThatTheConfigNamesAHookIsGuarded(t *testing.T) {
	c := newCheckout(t)
	c.git("config", "hook.lint.command", "scripts/lint --fix src")
	c.git("config", "--add", "core.hooksPath", ".")
	c.git("config", "--add", "core.hooksPath", ":(optional)checks")
	for name, want := range map[string]bool{"scripts/lint": true, "checks/pre-push": true, "p4-pre-submit": true, "src": false} {
		place, err := c.w.Jail.Resolve(name)
		c.check(err)
		fake.Equal(t, name+" being guarded", place.Startup, want)
	}
}

func TestTheConfigOfEachSubmoduleIsFrozenHoweverDeep(t *testing.T) {
	c := newCheckout(t)
	c.needsSandbox()
	c.commit("Begin", "a", "1\n")
	add := []string{"-c", "protocol.file.allow=always", "submodule", "add", "-q", c.dir}
	c.git(append(add, "libs/one")...)
	c.git(append(append([]string{"-C", "libs/one"}, add...), "two")...)
	out := c.confined(permissions.Write, `cd .git/modules
		for f in libs/one/config libs/one/hooks/new libs/one/modules/two/config; do echo >>$f && echo "wrote $f"; done
		for d in libs/one/modules libs ../modules; do mv $d $d.old && echo "wrote $d"; done
		git -C ../../libs/one/two commit --allow-empty -m Inside`)
	fake.Lacks(t, out, "wrote")
	fake.Has(t, out, "Inside")
}

func TestGitWorksInTheSandboxInAWorktreeOfABareRepository(t *testing.T) {
	c := newCheckout(t)
	c.commit("Begin", "a", "1\n")
	bare, work := filepath.Join(t.TempDir(), "app.git"), t.TempDir()
	c.git("clone", "-q", "--bare", ".", bare)
	c.git("-C", bare, "worktree", "add", "-q", work, "main")
	w := c.at(t, work)
	w.needsSandbox()
	out := w.confined(permissions.Write, "git commit -q --allow-empty -m Inside; echo >>"+bare+"/config && echo wrote")
	fake.Lacks(t, out, "wrote")
	fake.Equal(t, "the last commit", w.git("log", "-1", "--format=%s"), "Inside")

	// To open this one would be to open the files of another worktree.
	c.git("-C", bare, "worktree", "add", "-q", "other")
	out = w.confined(permissions.Write, "echo >>"+bare+"/other/a && echo wrote")
	fake.Equal(t, "a neighbour being written", strings.Contains(out, "wrote"), false)
}
