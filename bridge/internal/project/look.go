package project

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxLine       = 8 << 10 // bytes that are read of one of git's files
	reflogTimeout = 5 * time.Second
)

// reflogDate matches the time of an entry as git log prints it.
var reflogDate = regexp.MustCompile(`HEAD@\{(\d+ [+-]\d+)\}\t`)

// stamp tells a file from every other that is or was there. It has no device, whose number may change at each boot.
type stamp struct {
	id   string // empty if there is no file
	born time.Time
}

// stampOf follows no link. With no birth time it goes by the path, since an inode alone is soon used again.
func stampOf(path string) stamp {
	inode, born, err := birthOf(path)
	switch {
	case err != nil:
		return stamp{}
	case born.Unix() <= 0:
		return stamp{id: "at-" + digest(8, path)}
	}
	return stamp{fmt.Sprintf("%d-%d", inode, born.UnixNano()), born.UTC()}
}

// gitStampOf is empty unless .git is a folder. As a file or a link it could name any repository.
func gitStampOf(top string) stamp {
	git := filepath.Join(top, ".git")
	if info, err := os.Lstat(git); err != nil || !info.IsDir() {
		return stamp{}
	}
	return stampOf(git)
}

// marks are what a checkout is recognized by.
type marks struct {
	Top    string `json:"top"`
	Folder string `json:"folder"`        // the stamp of Top
	Git    string `json:"git,omitempty"` // and of its .git
	// History is a hash of the first line of the reflog, which a copy keeps and another clone does not.
	History string `json:"history,omitempty"`
}

func (m marks) isAt(top string) bool {
	if m.Git != "" {
		return gitStampOf(top).id == m.Git
	}
	return m.Folder != "" && stampOf(top).id == m.Folder
}

// sighting is what is in a folder now.
type sighting struct {
	marks
	cloned bool
	born   time.Time // when it came to be here, which cannot be forged
	began  time.Time // or earlier, if it looks like a copy of something older
}

func look(top string) sighting {
	folder, git := stampOf(top), gitStampOf(top)
	s := sighting{marks: marks{Top: top, Folder: folder.id, Git: git.id}, born: folder.born}
	s.began = s.born
	if git.id == "" {
		if info, err := os.Stat(top); err == nil && info.ModTime().Before(s.began) {
			s.began = info.ModTime().UTC()
		}
		return s
	}

	// A line of the reflog is "OLD NEW NAME <MAIL> SECONDS ZONE", a tab, and what was done.
	line := firstReflogLine(filepath.Join(top, ".git"))
	who, what, _ := strings.Cut(line, "\t")
	fields := strings.Fields(who)
	if len(fields) < 4 {
		return s
	}
	s.History = digest(16, line)
	s.cloned = strings.HasPrefix(what, "clone:")
	if s.cloned {
		s.born, s.began = git.born, git.born
	}
	seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64)
	if err == nil && seconds > 0 && seconds < s.began.Unix() {
		s.began = time.Unix(seconds+1, 0).UTC()
	}
	return s
}

// firstReflogLine is the oldest entry of HEAD's log. Only git can read a reftable, and gives no OLD for it.
func firstReflogLine(gitDir string) string {
	if !isDir(filepath.Join(gitDir, "reftable")) {
		return firstLine(filepath.Join(gitDir, "logs", "HEAD"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), reflogTimeout)
	defer cancel()
	// Whatever the repository's config says, this starts no program and fetches nothing.
	git := exec.CommandContext(ctx, "git", "--no-pager", "--git-dir="+gitDir, "log", "--walk-reflogs",
		"--no-show-signature", "--date=raw", "--format=%H %gn <%ge> %gd%x09%gs", "HEAD", "--")
	git.Env = []string{"GIT_ALLOW_PROTOCOL=none"}
	out, err := git.Output()
	if err != nil {
		return ""
	}
	entries := strings.TrimSuffix(string(out), "\n")
	oldest := entries[strings.LastIndexByte(entries, '\n')+1:]
	return reflogDate.ReplaceAllString(oldest, "$1\t")
}

// repositoryOf returns the git folder that top is a worktree of. The .git file at top proves nothing, since
// anyone can write one. So the repository must point back, and must have done so after that file was made.
// Otherwise an archive that is unpacked where a worktree once was would pass for it.
func repositoryOf(top string) (common string, ok bool) {
	link := filepath.Join(top, ".git")
	own := follow(link)
	if own == "" || filepath.Base(filepath.Dir(own)) != "worktrees" || follow(filepath.Join(own, "gitdir")) != link {
		return "", false
	}
	born := stampOf(link).born
	for _, name := range []string{"commondir", "gitdir"} { // "worktree add" writes the first last, and "repair" the second
		if info, err := os.Stat(filepath.Join(own, name)); err == nil && !info.ModTime().Before(born) {
			ok = true
		}
	}
	return filepath.Dir(filepath.Dir(own)), ok
}

// follow reads one of git's files that hold a path.
func follow(file string) string {
	to := strings.TrimSpace(strings.TrimPrefix(firstLine(file), "gitdir:"))
	if to == "" {
		return ""
	}
	if !filepath.IsAbs(to) {
		to = filepath.Join(filepath.Dir(file), to)
	}
	return resolve(filepath.Clean(to))
}

// firstLine is "" for anything but an ordinary file.
func firstLine(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, maxLine))
	line, _, _ := strings.Cut(string(start), "\n")
	return line
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
