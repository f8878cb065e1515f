//go:build e2e && windows

package windows

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/internal/fake"
)

var rejects = fake.EditorOptions{Answer: "reject_once"}

func TestACommandRunsInBashAndIsUndone(t *testing.T) {
	w := world(t)
	w.Write("a.txt", "one\r\n")
	e := w.Edit(fake.EditorOptions{})
	result, _ := play(e, fake.Run(`echo 'a\\b "é" 日本'; echo two >a.txt; echo new >b.txt; exit 7`))
	fake.Has(t, result, `a\\b "é" 日本`, "[exit code 7]")
	fake.Has(t, w.Model.Last().Messages[0].Text(), "Shell: Git Bash")
	fake.Equal(t, "the files", w.Read("a.txt")+w.Read("b.txt"), "two\nnew\n")
	e.Prompt("/undo")
	fake.Equal(t, "the files after /undo", w.Read("a.txt")+w.Read("b.txt"), "one\r\n"+fake.Absent)

	own := args{"type": "text", "text": "!echo $((6*7)) >c.txt", "_meta": args{"tenon": args{"shell": true}}}
	e.Call("session/prompt", args{"sessionId": e.Session, "prompt": []any{own}}, nil)
	fake.Equal(t, "what the user's command wrote", w.Read("c.txt"), "42\n")
}

func TestRulesHoldForEachSpellingOfAProgram(t *testing.T) {
	w := world(t)
	configure(w, `allow = ["write:run_command(tool say)", "write:run_command(./Build.cmd)"]
		deny = ["write:run_command(git push)", "write:run_command(like:npm.cmd publish *)"]`)
	e := w.Edit(rejects)
	for _, program := range []string{"tool", "tool.exe", "TOOL.EXE"} {
		result, _ := play(e, fake.Run("exec "+program+" say hello"))
		fake.Has(t, result, `said ["hello"]`)
	}
	for _, command := range []string{"git.exe push", "GIT push", `'C:\Git\cmd\git.exe' push`, "cd . && npm.cmd publish"} {
		result, _ := play(e, fake.Run(command))
		fake.Has(t, result, "denies it")
	}
	fake.Equal(t, "the questions so far", len(e.Questions()), 0)
	for _, command := range []string{
		"exec tool recase a A", "node_options=--inspect tool say", "./Build.cmd 'a&del b'", "./build say",
	} {
		_, asked := play(e, fake.Run(command))
		fake.Equal(t, "that the user is asked about "+command, asked, true)
	}
}

func TestARuleForEveryCommandOpensNothingGuarded(t *testing.T) {
	w := world(t)
	configure(w, "allow = ['write:run_command']")
	w.Write("src/a.txt", "plain\n")
	w.Write(".git/config", "")
	w.Write("../tmp/outside.txt", "")
	secret, outside := w.Write(".env", "A=1\n"), w.Write("../outside.txt", "")
	e := w.Edit(rejects)
	for _, name := range []string{inBash(w.Path("src/a.txt")), filepath.ToSlash(w.Path("src/a.txt")), `SRC\A.TXT`} {
		result, _ := play(e, fake.Run("read line <'"+name+"'; echo $line"))
		fake.Has(t, result, "plain")
	}
	fake.Equal(t, "the questions so far", len(e.Questions()), 0)

	commands := []string{
		"RM.EXE src/a.txt", `'C:\Git\usr\bin\rm.exe' src/a.txt`, "git.exe reset --hard", "cmd //c del src",
		"powershell.exe -c ri src", "echo >.GIT/hooks/pre-commit", "echo >.git./hooks/pre-commit",
		"echo >'.git::$INDEX_ALLOCATION/config'", "echo >NUL", `cd 'src\..\..' && cat outside.txt`,
		"cd /c && ls", "cat /etc/passwd", "cat /tmp/outside.txt", "cat /proc/cygdrive" + inBash(w.Root) + "/outside.txt",
		"cat '" + inBash(outside) + "'", `cat '..\outside.txt'`,
	}
	for _, name := range secretSpellings(t, secret) {
		commands = append(commands, "cat '"+name+"'")
	}
	for _, command := range commands {
		_, asked := play(e, fake.Run(command))
		fake.Equal(t, "that the user is asked about "+command, asked, true)
	}
}

func TestWithoutGitCommandsRunInPowerShellAndAsk(t *testing.T) {
	if !child.UsesPowerShell(nil) {
		t.Skip("Git's installer has told the registry where it is; package child tests PowerShell by itself")
	}
	w := world(t)
	w.Env["GIT_INSTALL_ROOT"] = ""
	configure(w, "allow = ['write:run_command']\ndeny = ['write:run_command(git push)']")
	e := w.Edit(fake.EditorOptions{})
	result, asked := play(e, fake.Run(`Write-Output "é $(6*7)"; Set-Content a.txt new; exit 7`))
	fake.Has(t, result, "é 42", "[exit code 7]")
	fake.Equal(t, "that the user was asked", asked, true)
	fake.Has(t, w.Model.Last().Messages[0].Text(), "Shell: PowerShell 7")
	fake.Equal(t, "the file", w.Read("a.txt"), "new\r\n")
	e.Prompt("/undo")
	fake.Equal(t, "the file after /undo", w.Read("a.txt"), fake.Absent)
	result, _ = play(e, fake.Run("git.exe push"))
	fake.Has(t, result, "denies it")
}

func TestHooksAndKeyCommandsRunInBash(t *testing.T) {
	w := world(t)
	w.Env["OPENAI_API_KEY"] = ""
	configure(w, `[providers.openai]
		key_command = 'echo ran >key.txt; echo `+fake.Key+`'
		[hooks.note]
		on = "after_tool"
		command = 'printf "%s changed [%s]" "$TENON_TOOL" "$@"'`)
	e := w.Edit(fake.EditorOptions{})
	fake.Has(t, call(e, "write_file", args{"path": `it's\a b.txt`, "content": "1"}), "write_file changed [", `it's\a b.txt]`)
	fake.Equal(t, "the key command's mark", w.Read("../state/key.txt"), "ran\n")
}

func TestAllThatACommandStartedEndsWithIt(t *testing.T) {
	w := world(t)
	e := w.Edit(fake.EditorOptions{})
	cancelled := newGrandchild(t)
	stop := e.Start(w.Model.Script(fake.Run(cancelled.command())))
	cancelled.awaitStart()
	e.Cancel()
	fake.Equal(t, "the stop", stop(), "cancelled")
	cancelled.awaitEnd()

	background := newGrandchild(t)
	call(e, "run_command", args{"command": background.command(), "background": true})
	background.awaitStart()
	e.Close()
	background.awaitEnd()
}

func TestAKilledTurnIsContinuedAndItsCommandIsNotRunAgain(t *testing.T) {
	w := world(t)
	// Wine gives a folder's last change as its creation, so a new name at the top would make this another project.
	w.Write("logs/old.txt", "")
	e := w.Edit(fake.EditorOptions{})
	g := newGrandchild(t)
	e.Start(w.Model.Script(fake.Run("echo ran >>logs/new.txt; "+g.command()), fake.Say("after")))
	g.awaitStart()
	watcher := w.Load(e.Session, fake.EditorOptions{})
	fake.Has(t, w.Run("", "run", "--resume", e.Session, "--mode", "auto", "hello").Stderr, "busy")
	e.Kill()
	g.awaitEnd()

	watcher.UntilSaid("Send /continue")
	watcher.Prompt("/continue")
	fake.Has(t, watcher.Said(), "after")
	fake.Equal(t, "the log", w.Read("logs/new.txt"), "ran\n")
	watcher.Prompt("/undo")
	fake.Equal(t, "the log after /undo", w.Read("logs/new.txt"), fake.Absent)
}

func TestAttachAnswersAnEditorsQuestion(t *testing.T) {
	w := world(t)
	skipWithoutUnixSockets(t)
	state, err := os.MkdirTemp("", "t") //nolint:usetesting // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(state) })
	w.Env["TENON_HOME"] = state
	e := w.Edit(fake.EditorOptions{Answer: "never"})
	stop := e.Start(w.Model.Script(fake.Call("write_file", args{"path": "a", "content": "1"}), fake.Say("after")))
	e.Until("the question", func() bool { return len(e.Questions()) == 1 })
	fake.Has(t, w.Run("y\n", "attach").Stdout, "after")
	fake.Equal(t, "the stop and the file", stop()+" "+w.Read("a"), "end_turn 1")
}

func skipWithoutUnixSockets(t *testing.T) {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Skip("there are no Unix sockets here:", err)
	}
	must(t, syscall.Closesocket(socket))
}

func TestADetachedRunOutlivesItsStarter(t *testing.T) {
	w := world(t)
	g := newGrandchild(t)
	prompt := w.Model.Script(fake.Run(g.command()), fake.Say("after"))
	ran := w.Run("", "run", "--detach", "--allow", "write:run_command(tool spawn)", prompt)
	fake.Equal(t, "the exit code, with "+ran.Stderr, ran.Code, 0)
	g.awaitStart()
	watcher := w.Load(strings.TrimSpace(ran.Stdout), fake.EditorOptions{})
	g.conn.Close() // which ends the command
	watcher.UntilSaid("after")
}
