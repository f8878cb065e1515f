//go:build linux

package acp_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/fake"
)

func inAuto(w *fake.World, answer string) *fake.Editor {
	return w.Edit(options{Args: []string{"--mode", "auto"}, Answer: answer})
}

func create(path, content string) fake.Step {
	return fake.Call("write_file", fake.Args{"path": path, "content": content})
}

func deletion(path string) fake.Step { return fake.Call("delete_file", fake.Args{"path": path}) }

// questionAbout plays a step as a turn of its own, and returns its question, or "" if it had none.
func questionAbout(w *fake.World, e *fake.Editor, step fake.Step) string {
	before := len(e.Questions())
	e.Start(w.Model.Script(step))()
	if len(e.Questions()) == before {
		return ""
	}
	return strings.ReplaceAll(string(e.Questions()[before].Params), `\\`, "")
}

func TestAutoDeletesWhatTheSessionCreatedUnasked(t *testing.T) {
	w := sandboxed(t, "namespaces")
	w.Write("theirs", "kept")
	e := inAuto(w, "reject_once")
	e.Play(create("one", "1"), create("deep/er/two", "2"), create("three", "3"), deletion("three"),
		fake.Run("mkdir -p out/x && echo 4 > out/x/four && ln -s theirs out/link && echo 5 >> one"))
	e.Play(fake.Run("cat one && rm one"), fake.Run("rm -r deep; rm -rf out/x out/link && rmdir out"))
	fake.Equal(t, "questions", len(e.Questions()), 0)
	left, _ := filepath.Glob(w.Path("*"))
	fake.Equal(t, "what is left", strings.Join(left, " "), w.Path("theirs"))
	e.Prompt("/undo")
	fake.Equal(t, "after /undo", w.Read("one")+w.Read("deep/er/two")+w.Read("out/x/four"), "15\n24\n")
}

func TestAutoAsksBeforeDeletingWhatMayNotBeTheSessions(t *testing.T) {
	w := sandboxed(t, "namespaces")
	for _, name := range []string{"users", "moved", "renamed", "packed", "copied", "sub/own", "cache/deep/old"} {
		w.Write(name, "their "+name)
	}
	w.Write(".gitignore", "cache/\n")
	w.Write("key.sh", "echo 5 > keys/.env")
	lastHour := time.Now().Add(-time.Hour)
	if err := errors.Join(
		exec.Command("git", "init", "-q", w.Work).Run(),
		os.Chtimes(w.Path("cache/deep/old"), lastHour, lastHour),
	); err != nil {
		t.Fatal(err)
	}
	e := inAuto(w, "reject_once")
	move := func(from, to string) fake.Step { return fake.Call("move_file", fake.Args{"from": from, "to": to}) }
	e.Play(create("own", "1"), create("saved", "2"), create("shared/own", "3"),
		fake.Run("cp copied copy; mv cache/deep/old found; echo 4 > private; mkdir keys; sh key.sh"))
	e.Play(fake.Run("mv moved tmp"), fake.Run("echo more >> tmp"))
	e.Play(move("renamed", "first"), read("first"), edit("first", "their", "our"), move("first", "second"))
	e.Play(fake.Run("tr a-z A-Z < packed > archive; mv packed $TMPDIR/"))
	w.Write("saved", "by the user")
	w.Write("shared/theirs", "by the user")
	if err := os.Chmod(w.Path("private"), 0o400); err != nil {
		t.Fatal(err)
	}
	fake.Equal(t, "questions so far", len(e.Questions()), 0)

	for _, command := range []string{
		"rm users", "rm own users", "rm tmp", "rm second", "rm archive", "rm copy", "rm found", "rm saved", "rm private",
		"rm -r shared", "rm -r keys", "mv users own; rm own", "cd sub && rm own", "rm ow*", "rm own; git clean -f",
	} {
		if questionAbout(w, e, fake.Run(command)) == "" {
			t.Errorf("%q ran unasked", command)
		}
	}
	for _, path := range []string{"users", "tmp", "second", "saved", "copy"} {
		if questionAbout(w, e, deletion(path)) == "" {
			t.Errorf("%s was deleted unasked", path)
		}
	}
	fake.Equal(t, "the question about its own", questionAbout(w, e, fake.Run("rm own shared/own")), "")
}

func TestADestructiveQuestionSaysWhatUndoCanBringBack(t *testing.T) {
	w := world(t)
	for _, name := range []string{"a", "src/b", "app/cache/c", "vendor/lib/.git/HEAD", "../outside"} {
		w.Write(name, "x")
	}
	w.Write(".gitignore", "cache/\n")
	e := w.Edit(options{Answer: "reject_once"})
	const yes, partly, no = "but /undo can bring it back", "/undo can bring back only workspace files", "/undo cannot bring back "
	fake.Has(t, questionAbout(w, e, deletion("a")), yes)
	if err := errors.Join(
		exec.Command("git", "init", "-q", w.Work).Run(),
		os.Truncate(w.Write("large", ""), 33<<20),
	); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"rm -r a src": yes, "cd src && rm b": yes,
		"rm src/*": partly, "rm $X": partly, "git reset --hard": partly, "git clean -fdx": partly, "mv app x; rm -r x": partly,
		"rm -r a app":      no + "app/cache, which git ignores",
		"rm app/cache/*":   no + "app/cache, which git ignores",
		"rm -rf vendor":    no + "vendor/lib/.git, which is git's own data",
		"rm .git/HEAD":     no + ".git/HEAD, which is git's own data",
		"rm large":         no + "large, which is too large",
		"rm ../outside":    "outside, which is outside the workspace",
		"git push --force": no + "what git push destroys",
	} {
		fake.Has(t, questionAbout(w, e, fake.Run(command)), "can destroy work", want)
	}
	background := fake.Call("run_command", fake.Args{"command": "rm a", "background": true})
	fake.Has(t, questionAbout(w, e, background), no+"what a command does in the background")
}

func TestWithNoCheckpointsAutoSaysSoOnceAndAsksBeforeEachCommandThatMayWrite(t *testing.T) {
	for cause, arrange := range map[string]func(*fake.World){
		"holds the home folder": func(w *fake.World) { w.Env["HOME"] = w.Work },
		"not a directory":       func(w *fake.World) { w.Write("../state/sessions/.checkpoints", "") },
	} {
		t.Run(cause, func(t *testing.T) {
			w := sandboxed(t, "namespaces")
			w.Write("a", "words")
			arrange(w)
			e := inAuto(w, "allow_once")
			for _, command := range []string{"touch b", "touch c"} {
				fake.Has(t, questionAbout(w, e, fake.Run(command)), command, "there is no checkpoint")
				fake.Equal(t, "the question about reading", questionAbout(w, e, fake.Run("cat a")), "")
			}
			fake.Has(t, w.Model.Last().Raw, "words")
			fake.Has(t, questionAbout(w, e, fake.Run("rm b")), "/undo cannot bring back anything")
			fake.Equal(t, "the files", w.Read("b")+w.Read("c"), fake.Absent)
			fake.Equal(t, "notices", strings.Count(e.Said(), "No checkpoint can be taken"), 1)
			fake.Has(t, e.Said(), cause)
			reasons := w.Run("", "permissions", "explain", "--session", e.Session).Stdout
			fake.Equal(t, "questions for that reason", strings.Count(reasons, "no checkpoint, so it could not be undone"), 2)
		})
	}
}

func TestATurnsNewNotesGoWithUndoAndComeBackWithRedo(t *testing.T) {
	w := world(t)
	remember := func(text string) fake.Step { return fake.Call("remember", fake.Args{"text": text}) }
	notes := func() string { return w.Run("", "memory", "list").Stdout }
	e := w.Edit(options{})
	e.Play(remember("Apples are red"))
	e.Play(remember("Apples are red"), remember("Pears are green"))
	for range 2 {
		e.Prompt("/undo")
		fake.Has(t, notes(), "Apples")
		fake.Lacks(t, notes(), "Pears")
		e.Prompt("/redo")
		fake.Has(t, notes(), "Apples", "Pears")
	}
}

func TestAQuestionAboutACommandOffersAutoWhereThereIsASandbox(t *testing.T) {
	w := sandboxed(t, "namespaces")
	e := w.Edit(options{Answer: "allow_always"}) // a redirection has no rule to keep, so that is the switch
	fake.Has(t, questionAbout(w, e, fake.Run("echo 1 > a")), "switch to auto mode")
	fake.Equal(t, "the next question", questionAbout(w, e, fake.Run("echo 2 > b")), "")
	fake.Equal(t, "the files", w.Read("a")+w.Read("b"), "1\n2\n")
	fake.Equal(t, "the editor's mode", e.Updates("current_mode_update")[0].Get("currentModeId"), "auto")

	next := w.Edit(options{Answer: "reject_once"})
	fake.Has(t, questionAbout(w, next, fake.Run("echo 3 > c")), "switch to auto mode", "as you, outside the sandbox")
	fake.Lacks(t, questionAbout(w, next, fake.Run("git push")), "switch to auto mode")
}
