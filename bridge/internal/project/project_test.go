package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/tenon/tenon/core/event"
)

type disk struct {
	*testing.T
	Registry
	root string
}

// newDisk has the repository "a", which the registry knows.
func newDisk(t *testing.T) (disk, Project) {
	root := resolve(t.TempDir())
	if stampOf(root).born.IsZero() {
		t.Skip("this file system keeps no birth time")
	}
	d := disk{t, Registry{File: filepath.Join(root, "state", "log"), NotesDir: root}, root}
	d.sh("mkdir -p a/sub && cd a && git init -q && touch sub/f && git add . && git commit -qm first")
	return d, d.keep("a")
}

func (d disk) sh(script string) {
	d.Helper()
	sh := exec.Command("sh", "-ec", script)
	sh.Dir = d.root
	sh.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.root, "GIT_CONFIG_NOSYSTEM=1", "EMAIL=a@example.test",
		"GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a",
	}
	if out, err := sh.CombinedOutput(); err != nil {
		d.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (d disk) keep(name string) Project {
	p := d.Find(filepath.Join(d.root, name))
	if err := d.Keep(p); err != nil {
		d.Fatal(err)
	}
	return p
}

func TestWhatAFolderInherits(t *testing.T) {
	t.Parallel()
	const worktree = "git -C a worktree add -q ../w; "
	for name, c := range map[string]struct {
		script, folder string
		trust, notes   bool
	}{
		"a rename":                 {"mv a b", "b", true, true},
		"a link":                   {"ln -s a b", "b", true, true},
		"a subfolder":              {"", "a/sub", false, true},
		"a worktree":               {worktree, "w", true, true},
		"a moved worktree":         {worktree + "git -C a worktree move ../w ../v", "v", true, true},
		"a move to another disk":   {"mkdir x; cp -R a x/b; rm -rf a", "x/b", false, true},
		"a restored backup":        {"cp -R a b; rm -rf a; mv b a", "a", false, true},
		"a copy":                   {"cp -R a b", "b", false, false},
		"a copy, and a rename":     {"cp -R a b; mv a c", "b", false, false},
		"a clone in its place":     {"git clone -q a b; rm -rf a; mv b a", "a", false, false},
		"a new .git":               {"mv a/.git old; git -C a init -q", "a", false, false},
		"a repository inside":      {"git -C a/sub init -q", "a/sub", false, false},
		"a .git that is a link":    {"mkdir b; ln -s ../a/.git b/.git", "b", false, false},
		"a .git file":              {"mkdir b; echo gitdir: ../a/.git > b/.git", "b", false, false},
		"a copy of a worktree":     {worktree + "cp -R w b", "b", false, false},
		"an archive of a worktree": {worktree + "touch -t 202001010000 a/.git/worktrees/w/*; cp -R w b; rm -r w; mv b w", "w", false, false},
		"files that look like git's": {
			"mkdir -p b a/worktrees/x; echo gitdir: ../a/worktrees/x > b/.git; echo $PWD/b/.git > a/worktrees/x/gitdir",
			"b", false, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, was := newDisk(t)
			d.sh(c.script)
			for range 2 { // the second time it is in the registry
				now := d.keep(c.folder)
				if trust, notes := now.Key == was.Key, now.Notes == was.Notes; trust != c.trust || notes != c.notes {
					t.Errorf("it has the trust: %t, and the notes: %t", trust, notes)
				}
			}
		})
	}
}

func TestAFolderWithNoGitIsAProjectToo(t *testing.T) {
	t.Parallel()
	d, _ := newDisk(t)
	d.sh("mkdir -p plain empty outer/inner")
	plain, empty, inner := d.keep("plain"), d.keep("empty"), d.keep("outer/inner")
	d.sh("mv plain moved; mkdir plain; git -C moved init -q; git clone -q a empty; git -C outer init -q")
	if now := d.keep("moved"); now.Key != plain.Key || now.Notes != plain.Notes {
		t.Error("a rename and git init made another project")
	}
	if now := d.keep("plain"); now.Key == plain.Key || now.Notes == plain.Notes || len(now.FormerKeys) > 0 {
		t.Error("a new folder in its place inherits")
	}
	if d.keep("empty").Key == empty.Key {
		t.Error("a clone inherits from the folder that it was made in")
	}
	if now := d.keep("outer/inner"); now.FormerKeys[0].Key != inner.Key || now.FormerNotes[0] != inner.Notes {
		t.Errorf("a repository around it lost what it had: %+v", now)
	}
}

func TestACopyGivesWayToItsOriginal(t *testing.T) {
	t.Parallel()
	d, was := newDisk(t)
	d.sh("cp -R a b; mkdir far; mv a far/c")
	d.keep("b")
	if d.keep("far/c").Key != was.Key || d.keep("b").Notes == was.Notes {
		t.Error("the copy has kept the original's place")
	}
}

func TestASessionFindsItsCheckoutAfterAFolderAboveIsRenamed(t *testing.T) {
	t.Parallel()
	d, _ := newDisk(t)
	d.sh("mkdir x; mv a x")
	was := d.keep("x/a/sub").Checkout
	d.sh("mv x y; printf '{\"id\":\"torn' >> state/log")
	if got := d.Locator()(was.Workspace(), was, time.Now()).Now.Workspace(); got != filepath.Join(d.root, "y/a/sub") {
		t.Errorf("it is in %q", got)
	}
}

func TestASessionThatReplacedItsRepositoryGoesOnThere(t *testing.T) {
	t.Parallel()
	d, p := newDisk(t)
	d.sh("rm -rf a/.git; git -C a init -q")
	was := p.Checkout
	if d.Locator()(was.Top, was, time.Now()).Replaced || !d.Locator()(was.Top, was, time.Unix(1, 0)).Replaced {
		t.Error("only a session that ran since may go on")
	}
}

func BenchmarkFindAmongAThousandCheckouts(b *testing.B) {
	r := Registry{File: filepath.Join(b.TempDir(), "log")}
	dir := b.TempDir()
	r.Checkout(dir)
	for range 1000 {
		r.Checkout(b.TempDir())
	}
	for b.Loop() {
		r.Find(dir)
	}
}

func TestAProjectRenamedInACrowdedFolderIsFoundOnceItIsUsed(t *testing.T) {
	t.Parallel()
	d, _ := newDisk(t)
	crowd := filepath.Join(d.root, "crowd")
	for i := range maxNeighbors + 1 {
		if err := os.MkdirAll(filepath.Join(crowd, strconv.Itoa(i)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// The system chooses the order of entries, so the project is put in whichever is past the limit.
	seen := finder{}.among(crowd, "")
	past := 0
	for seen[stampOf(filepath.Join(crowd, strconv.Itoa(past))).id] != "" {
		past++
	}
	top := filepath.Join(crowd, strconv.Itoa(past))
	before := d.Find(top).checkouts[0]
	before.Top = filepath.Join(crowd, "former")
	if err := appendLog(d.File, before); err != nil {
		t.Fatal(err)
	}
	located := func() string {
		return d.Locator()(before.Top, event.Checkout{ID: before.ID, Top: before.Top}, time.Now()).Now.Top
	}
	if got := located(); got != "" {
		t.Errorf("it is found past the limit, in %s", got)
	}
	d.Find(top)
	if got := located(); got != top {
		t.Errorf("after its use it is in %q, want %q", got, top)
	}
}

func TestACloneIsKnownWhereTheReflogIsNoFile(t *testing.T) {
	t.Parallel()
	d, _ := newDisk(t)
	d.sh("mkdir empty")
	empty := d.keep("empty")
	d.sh("git clone -q --ref-format=reftable a empty || true")
	if !isDir(filepath.Join(d.root, "empty", ".git")) {
		t.Skip("it needs git 2.45")
	}
	clone := d.keep("empty")
	if clone.Key == empty.Key {
		t.Error("a clone inherits from the folder that it was made in")
	}
	d.sh("git -C empty commit -q --allow-empty -m more; cp -R empty b; rm -rf empty; mv b empty")
	if d.keep("empty").Notes != clone.Notes {
		t.Error("a restored backup has lost its notes")
	}
}
