//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	repositoryFiles = 20_000
	changedFolder   = "src/p0/p0"
)

// git runs without the user's settings, which might sign a commit or run hooks.
func git(dir string, args ...string) {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// commitAll makes a folder a repository, with its objects in one pack as a clone has them.
func commitAll(dir string) {
	git(dir, "init", "--quiet")
	git(dir, "-c", "core.bigFileThreshold=1", "add", ".") // a big file goes straight into a pack
	git(dir, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "maintenance.auto=false",
		"commit", "--quiet", "--message", "Start")
}

// repository makes one on the disk, of different files of about 1 KB in folders of 20.
func (b *bench) repository() string {
	dir := b.folder()
	for i := range repositoryFiles {
		path := filepath.Join(dir, fmt.Sprintf("src/p%d/p%d/f%d.txt", i/500, i/20%25, i))
		writeFile(path, strings.Repeat(fmt.Sprintf("A line of file %5d, which is of no interest to any reader.\n", i), 17))
	}
	commitAll(dir)
	time.Sleep(2 * time.Second) // git and tenon read a file again until its time is too old to hide a change
	git(dir, "status")
	return dir
}

// change times whole turns, since an agent may take its snapshot before it asks the model or after the answer.
// In each, a command adds a line to 20 files. It returns the ms of the first, with the opening of its session,
// and the median of the rest.
func (b *bench) change(a agent, p *process, dir string) (first, later float64) {
	sample := filepath.Join(dir, changedFolder, "f0.txt")
	opening := time.Now()
	s := b.open(p, dir)
	opened := ms(time.Since(opening))
	var turns []float64
	var before string
	for range b.rounds + 1 {
		before = string(get(os.ReadFile(sample)))
		line := fmt.Sprint("changed-", time.Now().UnixNano())
		command := a.run(fmt.Sprintf("sed -i '1i %s' %s/*.txt", line, changedFolder))
		turns = append(turns, timed(func() { s.work(command) }))
		if string(get(os.ReadFile(sample))) != line+"\n"+before {
			p.fail("did not run the command that changes %s", sample)
		}
	}
	if a.checkUndo != nil {
		a.checkUndo(s, sample, before)
	}
	git(dir, "checkout", "--quiet", "--", changedFolder)
	return opened + turns[0], median(turns[1:])
}

func checkUndoCommand(s session, path, before string) {
	s.call("session/prompt", object{"sessionId": s.id, "prompt": []object{{"type": "text", "text": "/undo"}}}, nil)
	if string(get(os.ReadFile(path))) != before {
		s.fail("did not restore %s", path)
	}
}

// checkSnapshot looks in opencode's own git folders, since it offers no undo over ACP.
// The text was never committed, so only a snapshot can have put it there.
func checkSnapshot(s session, path, before string) {
	hash := exec.Command("git", "hash-object", "--stdin")
	hash.Stdin = strings.NewReader(before)
	id := strings.TrimSpace(string(get(hash.Output())))
	for _, store := range get(filepath.Glob(filepath.Join(s.home, ".local/share/opencode/snapshot/*/*"))) {
		if exec.Command("git", "--git-dir", store, "cat-file", "-e", id).Run() == nil {
			return
		}
	}
	s.fail("has no snapshot of %s", path)
}
