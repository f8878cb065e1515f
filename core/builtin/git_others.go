package builtin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const namedOthers = 10 // files of other sessions that a commit names

// noteOthers says in a commit's action which of its files hold another session's changes, and returns those words.
// If that session is working beside this one, the commit needs the user's approval.
func (c *gitChanges) noteOthers(ctx context.Context, action *event.Action) string {
	if c.repo.w.OthersWork == nil {
		return ""
	}
	work := c.repo.w.OthersWork()
	var names []string
	concurrent := false
	for _, f := range c.files {
		if w, ok := work[filepath.Join(c.top, f.name)]; ok && c.holds(ctx, f, w) {
			names = append(names, fmt.Sprintf("%s (session %.8s)", c.short(f), w.Session))
			concurrent = concurrent || w.Concurrent
		}
	}
	if len(names) == 0 {
		return ""
	}
	changes := "another session's changes to " + strings.Join(phrase.First(names, namedOthers), ", ")
	if concurrent {
		action.Takes = changes
	}
	note := "This commit takes " + changes + "."
	action.Detail = strings.TrimSpace(strings.TrimSpace(action.Detail) + "\n\n" + note)
	return note
}

// holds reports whether a changed file still has another session's work, and the last commit does not.
func (c *gitChanges) holds(ctx context.Context, f gitFile, w tool.OthersWork) bool {
	if c.versionOnDisk(f) == w.After {
		return true
	}
	if !w.BuiltOn {
		return false
	}
	committed := ""
	if content, _, err := c.repo.run(ctx, tool.MaxFile, "cat-file", "blob", "HEAD:"+f.name); err == nil {
		committed = event.Hash([]byte(content))
	}
	return committed != w.After && slices.Contains(w.Before, committed)
}

func (c *gitChanges) versionOnDisk(f gitFile) string {
	path := filepath.Join(c.top, f.name)
	if target, err := os.Readlink(path); err == nil {
		return event.Hash([]byte(target))
	}
	place, err := c.repo.w.Jail.Resolve(path)
	if err != nil {
		return ""
	}
	file, _ := tool.ReadDisk(place) // what cannot be read is nobody's
	return file.Hash()
}

// noteOthersInCommand is noteOthers for a command that runs "git commit" in a folder.
func noteOthersInCommand(ctx context.Context, w *tool.Workspace, dir jail.Place, action *event.Action) {
	commits := gitArguments(action.Parts, "commit")
	if len(commits) == 0 || w.OthersWork == nil || len(w.OthersWork()) == 0 {
		return
	}
	c, err := findChanges(ctx, w, []string{dir.Name})
	if err != nil { // so will git, or there is nothing to commit
		return
	}
	adds := gitArguments(action.Parts, "add")
	c.files = slices.DeleteFunc(c.files, func(f gitFile) bool {
		tracked := f.state != "??"
		staged := tracked && f.state[0] != ' '
		path := filepath.Join(c.top, f.name)
		committed := staged || selects(adds, dir.Name, path) || tracked && selects(commits, dir.Name, path)
		return !committed
	})
	c.noteOthers(ctx, action)
}

// gitArguments returns the words of each run of a subcommand, from its name on.
func gitArguments(parts []permissions.Part, subcommand string) (words []string) {
	for _, part := range parts {
		if at := slices.Index(part.Words, subcommand); at > 0 && filepath.Base(part.Words[0]) == "git" {
			words = append(words, part.Words[at:]...)
		}
	}
	return words
}

var (
	everyFileFlag = regexp.MustCompile(`^(--all|--update|:/|-[b-ln-z]*[aAu][a-z]*)$`)
	messageFlag   = regexp.MustCompile(`^(--message|--file|-[a-z]*[mF])$`)
)

// selects reports whether the words of "git add" or "git commit" may take in a file.
func selects(words []string, dir, path string) bool {
	for i, word := range words {
		if i == 0 || messageFlag.MatchString(words[i-1]) {
			continue
		}
		named := word
		if !filepath.IsAbs(word) {
			named = filepath.Join(dir, word)
		}
		matches, _ := filepath.Match(named, path) // a malformed pattern matches nothing
		if word == "?" || everyFileFlag.MatchString(word) || matches || subpath.Holds(named, path) {
			return true
		}
	}
	return false
}
