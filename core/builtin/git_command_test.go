//go:build unix

package builtin_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/sandbox"
)

// verdict is the gate's, as if there were a full sandbox.
func (c checkout) verdict(policy permissions.Policy, command string) permissions.Verdict {
	c.t.Helper()
	plan, err := c.prepare("run_command", fields{"command": command})
	c.check(err)
	plan.Action.Sandbox = permissions.Full
	return permissions.Decide(c.w.Jail.Anchor(policy), plan.Action.Action).Verdict
}

var inAuto = permissions.Policy{Mode: permissions.ModeAuto}

// judges takes commands a line each.
func (c checkout) judges(policy permissions.Policy, want permissions.Verdict, commands string) {
	c.t.Helper()
	for command := range strings.Lines(strings.TrimSpace(commands)) {
		if got := c.verdict(policy, strings.TrimSpace(command)); got != want {
			c.t.Errorf("%s: the verdict is %s, want %s", strings.TrimSpace(command), got, want)
		}
	}
}

// showsTheFirstCommit has commands that print or export the file that it holds in sub.
const showsTheFirstCommit = `
	git log -p
	git log -wp --reverse -1
	git log --stat -U1 --all
	git log -p -1 --grep Begin
	git log -p --follow -- sub/renamed
	git log -L1,1:sub/renamed
	git log $X
	git for-each-ref --format='%(raw)' refs/tags
	git show HEAD~2
	git show first
	git show --stat first:sub/NAME
	git diff first HEAD
	git diff --src-prefix --stat first HEAD
	git diff first:sub HEAD:sub
	git grep word first
	git grep -e word first -- sub
	git cat-file -p BLOB
	git show BLOB
	git cat-file --batch
	git -C sub log -p
	cd sub && git blame first -- NAME
	cd sub && git show first:./NAME
	cd "$X" && git log -p
	cd .git && git log -p
	git --git-dir=.git show first
	git -c core.pager=cat log -p
	git archive first | tar -xO
	git format-patch --root --stdout
	git bundle create all.bundle --all
	git whatchanged -p
	git reflog -p
	git lg
	git switch -d first && git show
	git switch -d first && grep -r word .
	git worktree add copy first
	git clone . copy
	git config -l --blob=BLOB
	sh -c 'git log -p'
`

// withAFileThatWasRenamed commits a file in sub, renames it, and commits once more.
func withAFileThatWasRenamed(t *testing.T, name string) (c checkout, showing string) {
	c = newCheckout(t)
	c.commit("Begin", "a", "1\n", "sub/b", "1\n", "sub/"+name, "word\n")
	c.git("tag", "-am", "First", "first")
	c.git("mv", "sub/"+name, "sub/renamed")
	c.commit("Rename")
	c.commit("Go on", "a", "2\n")
	return c, strings.NewReplacer("NAME", name, "BLOB", c.git("rev-parse", "first:sub/"+name)).Replace(showsTheFirstCommit)
}

func TestAGitCommandThatWouldShowACommittedSecretAsks(t *testing.T) {
	c, showing := withAFileThatWasRenamed(t, ".env")
	c.judges(inAuto, permissions.Ask, showing)
}

func TestAGitCommandAsksForAnOrdinaryNameWhoseOldContentIsSecret(t *testing.T) {
	const commands = `
		git show HEAD~1:NAME | sed -n 3p
		git cat-file -p HEAD~1:NAME | sed -n 3p
		git show HEAD~1 | sed -n 9p
		git log -p | grep -v -e -----
		git grep -h . HEAD~1
	`
	for _, file := range []struct{ name, secret, plain string }{
		{"server.pem", "-----BEGIN RSA " + "PRIVATE KEY-----\nAAAA\nBBBB\n", "-----BEGIN CERTIFICATE-----\nAAAA\n"},
		{".npmrc", "//example.test/:_authToken=fig\n", "save-exact=true\n"},
	} {
		for old, want := range map[string]permissions.Verdict{file.secret: permissions.Ask, file.plain: permissions.Allow} {
			t.Run(file.name+"/"+string(want), func(t *testing.T) {
				c := newCheckout(t)
				c.commit("Begin", file.name, old)
				c.commit("Replace it", file.name, file.plain+"\n")
				c.judges(inAuto, want, strings.ReplaceAll(commands, "NAME", file.name))
				for _, mode := range permissions.Modes() {
					c.judges(permissions.Policy{Mode: mode.Mode}, want, "git show HEAD~1:"+file.name+" | sed -n 3p")
				}
				c.judges(inAuto, permissions.Allow, "git grep word\ngit status\ngit log --stat")
			})
		}
	}
}

func TestTheSameCommandsRunWhereNoSecretWasCommitted(t *testing.T) {
	c, showing := withAFileThatWasRenamed(t, "notes")
	c.judges(inAuto, permissions.Allow, showing)
	c.commit("A secret after the history was read", ".env", "word\n")
	c.git("rm", "-q", ".env")
	c.commit("Take it out")
	c.judges(inAuto, permissions.Ask, "git log -p")
	c.git("reset", "-q", "--hard", "HEAD~2")
	c.git("reflog", "expire", "--expire=now", "--all")
	c.judges(inAuto, permissions.Allow, "git format-patch -1")
}

func TestAGitCommandThatShowsNoSecretRunsThoughOneWasCommitted(t *testing.T) {
	c, _ := withAFileThatWasRenamed(t, ".env")
	c.put("a", "3\n")
	c.judges(permissions.Policy{Mode: permissions.ModeAsk}, permissions.Allow, `
		git status
		git log --oneline --graph --all
		git log --stat --format='%h %s' -Sword
		git log -p -1
		git log -p -n 1
		git log -p -- a
		git log -p a
		git show
		git show --stat first
		git show first:a
		git show first -- sub/b
		git diff
		git diff --cached
		git diff HEAD~ --unified=80
		git diff --name-only first...HEAD
		git diff first --stat | tail -1
		git grep -in word
		git grep word HEAD
		git grep -l word first
		git blame -L 1,1 a
		git cat-file -p first
		git cat-file -t first:sub
		git stash list
		cd sub && git log -p b`)
	c.judges(inAuto, permissions.Allow, `
		git add -A && git diff --cached
		git commit -am "$(cat a)" && git show --stat
		git archive HEAD`)
}

func TestLookingForACommandsFilesTakesNoneOfItsWordsAsAnOption(t *testing.T) {
	c := newCheckout(t)
	c.commit("Begin", "a", "1\n")
	before := c.state()
	for _, command := range []string{`git log -p -n "" -- --output=made`, "git diff --output=made", "git cat-file -p -- --output=made"} {
		c.verdict(inAuto, command)
	}
	fake.Equal(t, "the files", c.state(), before)
}

func TestSecretsInAStashASubmoduleOrTheIndexAreFound(t *testing.T) {
	c := newCheckout(t)
	c.git("init", "-q", "mod")
	c.put("mod/.env", "word\n")
	c.git("-C", "mod", "add", ".")
	c.git("-C", "mod", "-c", "maintenance.auto=false", "commit", "-qm", "Inner")
	c.commit("Begin", "a", "1\n")
	c.judges(inAuto, permissions.Allow, "git log -p")
	c.judges(inAuto, permissions.Ask, `
		git -C mod log -p
		git log -p --submodule=diff
		git grep --recurse-submodules word HEAD
		git submodule foreach git show`)
	c.git("config", "diff.submodule", "diff")
	c.judges(inAuto, permissions.Ask, "git show")
	c.git("config", "--unset", "diff.submodule")

	c.put("prod.env", "word\n")
	c.judges(inAuto, permissions.Ask, "git add -A\ngit add .")
	c.judges(inAuto, permissions.Allow, "git add a\ngit add -u")
	c.git("add", "prod.env")
	c.judges(inAuto, permissions.Ask, "git diff --staged\ngit status -v\ngit grep --cached word")
	c.git("stash", "-q")
	c.judges(inAuto, permissions.Ask, "git stash show -p\ngit stash list -p\ngit log -p --all")
	c.judges(inAuto, permissions.Allow, "git stash show\ngit log -p")
}

func TestGitCommandsKeepToTheRulesAndToAConfinedWorkspace(t *testing.T) {
	c := newCheckout(t)
	c.commit("Begin", "app/a", "1\n", "hr/pay", "1\n")
	app := c.at(t, c.path("app"))
	const showing = "git log -p\ngit show HEAD:hr/pay\ngit grep 1 HEAD -- :/"
	confined := permissions.Policy{Mode: permissions.ModeAsk, Confined: true}
	app.judges(confined, permissions.Deny, showing)
	app.judges(confined, permissions.Allow, "git log -p .\ngit show HEAD:app/a\ngit grep 1 HEAD\ngit diff\ngit log --stat")
	app.judges(permissions.Policy{Mode: permissions.ModeAsk}, permissions.Allow, showing)

	rule, err := permissions.ParseRule("read:*(hr)")
	c.check(err)
	denying := permissions.Policy{Mode: permissions.ModeAsk, Deny: []permissions.Rule{rule}}
	c.w.Jail, err = jail.New(jail.Folders{Roots: []string{c.dir}}, denying)
	c.check(err)
	c.judges(denying, permissions.Deny, showing)
}

func TestWhatARuleClosesCannotBeMovedOutFromUnderIt(t *testing.T) {
	c := newCheckout(t)
	c.commit("Begin", "docs/private/pay", "1\n")
	rule, err := permissions.ParseRule("read:*(docs/private)")
	c.check(err)
	c.w.Jail, err = jail.New(jail.Folders{Roots: []string{c.dir}}, permissions.Policy{Deny: []permissions.Rule{rule}})
	c.check(err)
	c.w.Sandbox = sandbox.New(sandbox.Options{}, c.w.Jail)
	if c.w.Sandbox.Cover(nil) != permissions.Full {
		t.Skip("there is no full sandbox here")
	}
	c.confined(permissions.Write, "mv docs open")
	c.holds("docs/private/pay", "1\n")
}

func TestAConfinedReadingCommandSeesNothingBesideItsWorkspace(t *testing.T) {
	c := newCheckout(t)
	c.put("hr/pay", "word\n")
	c.stale("hr/pay")
	c.commit("Begin", "app/a", "1\n", ".gitignore", "*.log\n")
	c.put("app/new.log", "")
	app := c.at(t, c.path("app"))
	app.w.Sandbox = sandbox.New(sandbox.Options{Confined: true}, app.w.Jail)
	if app.w.Sandbox.Cover(nil) == "" {
		t.Skip("there is no sandbox here")
	}
	fake.Lacks(t, app.confined(permissions.Read, "cat $(echo ../hr/pay)"), "word")
	fake.Equal(t, "the status", app.confined(permissions.Read, "git status --short"), "[exit code 0]")
}

// inEachSandbox runs a test in each kind that hides files by mounts.
func inEachSandbox(t *testing.T, test func(*testing.T, checkout)) {
	t.Parallel()
	for _, kind := range []string{"namespaces", "bubblewrap", "firejail"} {
		t.Run(kind, func(t *testing.T) {
			c := newCheckout(t)
			c.w.Sandbox = sandbox.New(sandbox.Options{Kind: kind}, c.w.Jail)
			if _, err := c.w.Sandbox.Kind(); err != nil {
				t.Skip("this system cannot run it: ", err)
			}
			test(t, c)
		})
	}
}

// confined runs a command in a real sandbox.
func (c checkout) confined(access permissions.Risk, command string) string {
	c.t.Helper()
	plan, err := c.prepare("run_command", fields{"command": command})
	c.check(err)
	result, err := plan.Confined(access)(c.t.Context(), func(string) {})
	c.check(err)
	return result.Text
}

func TestGitInTheSandboxTellsTheTruthOfATrackedSecret(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, c checkout) {
		c.commit("Begin", ".env", "word\n", "a", "1\n")
		c.put("a", "2\n")
		for i, access := range []permissions.Risk{permissions.Read, permissions.Write} {
			c.check(os.Chtimes(c.path(".env"), time.Time{}, time.Unix(1e9+int64(i), 0)))
			fake.Equal(t, "the verdict", c.verdict(inAuto, "git diff"), permissions.Allow)
			fake.Equal(t, "the status", c.confined(access, "git status --short"), " M a\n")
			diff := c.confined(access, "git diff")
			fake.Has(t, diff, "+2")
			fake.Lacks(t, diff, ".env", "exit code")
		}
		c.put(".git/script", "git status --short")
		c.stale(".env")
		fake.Equal(t, "the status in a script", c.confined(permissions.Write, "sh .git/script"), " M a\n")
		c.put(".env", "other words\n")
		fake.Equal(t, "the verdict", c.verdict(inAuto, "git diff"), permissions.Ask)
		for _, access := range []permissions.Risk{permissions.Read, permissions.Write} {
			fake.Equal(t, "the status", c.confined(access, "git status --short"), " M .env\n M a\n")
			fake.Has(
				t,
				c.confined(access, "git diff --stat | cat; git diff --numstat -- ."),
				"a | 2",
				"1\t1\ta",
				"have changed: .env]",
			)
		}
	})
}

func TestNoSandboxedGitRecordsAHiddenFileAsEmptyOrDeleted(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, c checkout) {
		c.commit("Begin", ".env", "word\n", "changed.env", "word\n", ".ssh/id", "word\n", "a", "1\n")
		c.put("changed.env", "other words\n")
		c.put("new.env", "word\n")
		before := c.git("ls-files", "--stage")
		c.put("script", "git add -A --ignore-errors; git add -u; git add new.env; git commit -qam All; git stash -qu")
		c.confined(permissions.Write, "sh script")
		c.git("rm", "-qf", "--cached", "--ignore-unmatch", "script")
		fake.Equal(t, "the index", c.git("ls-files", "--stage"), before)
		fake.Lacks(t, c.git("log", "--all", "--format=", "--name-only", "--diff-filter=DM"), "env", "id")
		c.holds("changed.env", "other words\n")
		c.holds("new.env", "word\n")
	})
}

func TestWhatGitsConfigMakesRunIsGuarded(t *testing.T) {
	c := newCheckout(t)
	c.commit("Begin", "scripts/hooks/pre-commit", "1\n", "scripts/other", "1\n", "linked", "1\n", "team.conf", "")
	startup := func(name string) bool {
		place, err := c.w.Jail.Resolve(name)
		c.check(err)
		return place.Startup
	}
	fake.Equal(t, "the folder being guarded too soon", startup("scripts/hooks/pre-commit"), false)
	c.git("config", "include.path", "../team.conf")
	c.git("config", "includeIf.onbranch:other.path", "../later.conf")
	c.put("team.conf", "[core]\nhooksPath = not/yet\nhooksPath = scripts/hooks\n")
	c.check(os.MkdirAll(c.path(".git/hooks"), 0o755))
	c.check(os.Symlink("../../linked", c.path(".git/hooks/pre-push")))
	for name, want := range map[string]bool{
		"scripts/hooks/pre-commit": true, "scripts/hooks/new": true, "not/yet/pre-commit": true, "team.conf": true, "later.conf": true,
		"linked": true, "scripts/other": false,
	} {
		fake.Equal(t, name+" being guarded", startup(name), want)
	}
	c.w.Sandbox = sandbox.New(sandbox.Options{}, c.w.Jail)
	if c.w.Sandbox.Cover(nil) != permissions.Full {
		return
	}
	out := c.confined(
		permissions.Write,
		`for f in scripts/hooks/pre-commit scripts/hooks/new not/yet/x team.conf linked scripts/other; do
		echo 2 >>$f && echo "wrote $f"; done 2>/dev/null; mv scripts gone 2>/dev/null; echo >later.conf`,
	)
	fake.Equal(t, "the files written", strings.Count(out, "wrote"), 1)
	fake.Has(t, out, "wrote scripts/other", "Review what this command created", "later.conf]")
	c.holds("scripts/hooks/pre-commit", "1\n")
}

func TestGitSeesWorkInASubmodule(t *testing.T) {
	c := newCheckout(t)
	c.git("init", "-q", "mod")
	c.put("mod/f", "1\n")
	c.git("-C", "mod", "add", ".")
	c.git("-C", "mod", "-c", "maintenance.auto=false", "commit", "-qm", "Inner")
	c.commit("Begin")
	fake.Has(t, c.ask("status", ""), "Nothing has changed")
	c.put("mod/f", "2\n")
	fake.Has(t, c.ask("status", ""), " m mod\n", "give its path")
	fake.Has(t, c.ask("diff", ""), "work in a submodule", "mod]")
	fake.Has(t, c.ask("diff", "", "mod"), "+2")
	c.refuses("git_commit", paths("mod"), "work in a submodule")
}

func TestAFileThatNeedsAFilterIsNeitherModifiedNorClean(t *testing.T) {
	c := newCheckout(t)
	c.git("config", "filter.case.clean", "tr A-Z a-z")
	for _, name := range []string{"touched.dat", "grown.dat"} {
		c.put(name, "REAL\n")
		c.check(os.Chtimes(c.path(name), time.Time{}, time.Unix(9e8, 0)))
	}
	c.commit("Begin", ".gitattributes", "*.dat filter=case\n")
	c.stale("touched.dat")
	status := c.ask("status", "")
	fake.Has(t, status, "not compared", "touched.dat]")
	fake.Lacks(t, status, "M touched.dat", "Nothing has changed")
	c.put("grown.dat", "REAL AND MORE\n")
	fake.Has(t, c.ask("status", ""), " M grown.dat\n", ": touched.dat]")
	fake.Lacks(t, c.ask("diff", ""), "REAL")
	blame := c.ask("blame", "", "touched.dat")
	fake.Has(t, blame, "not compared")
	fake.Lacks(t, blame, "Not Committed")
}
