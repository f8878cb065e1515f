package command

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/internal/child"
)

const (
	gitTimeout  = 10 * time.Second // for all that /review asks of git
	uncommitted = "the changes in the working tree that are not committed, new files included"
)

// revisionLike matches a word that can only be meant for git: a hash, a range, an ancestor or a remote's branch.
var revisionLike = regexp.MustCompile(`^[0-9a-f]{7,64}$|\w\.\.\.?\w|\w[~^]\d*$|^(origin|upstream|refs)/`)

// review opens a turn with a sub-agent. The first word says what to review if git knows it, and is else part of the focus.
func review(env effect.Env, arg string) ([]event.Call, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	subject, focus := uncommitted, arg
	if words := strings.Fields(arg); len(words) > 0 {
		named := repository{ctx, env}.subject(words[0])
		if named != "" {
			subject, focus = named, strings.TrimSpace(strings.TrimPrefix(arg, words[0]))
		} else if revisionLike.MatchString(words[0]) {
			return nil, refusal("git knows no branch or commit %.80q here; check its name, or fetch it", words[0])
		}
	}
	task := strings.TrimSpace("Review " + subject + ". " + focus)
	args, _ := json.Marshal(map[string]string{"type": "code-review", "task": task}) // only strings
	return []event.Call{{Tool: "spawn_agent", Args: string(args), Origin: event.FromCommand}}, nil
}

// repository asks git about the workspace's history.
type repository struct {
	ctx context.Context
	env effect.Env
}

// subject words the changes that a revision names, with the call that shows them, or is "" if it names none.
func (r repository) subject(name string) string {
	if from, to, isRange := strings.Cut(strings.Replace(name, "...", "..", 1), ".."); isRange {
		return r.between(r.commit(from), r.commit(to), "the commits "+name)
	}
	commit := r.commit(name)
	if commit == "" {
		return ""
	}
	full := r.git("rev-parse", "--symbolic-full-name", name)
	isBranch := strings.HasPrefix(full, "refs/heads/") || strings.HasPrefix(full, "refs/remotes/")
	if name == "HEAD" || name == "@" || !isBranch {
		return fmt.Sprintf("the commit %s (git show, with the ref %s)%s", name, commit, r.elsewhere(commit))
	}
	head := r.commit("HEAD")
	base := r.git("merge-base", "HEAD", commit)
	if base == "" {
		return ""
	}
	// Here there are no commits of our own to hold against it, so the branch itself is meant.
	if base != commit && (base == head || r.onTrunk()) {
		return r.between(head, commit, "what the branch "+name+" adds")
	}
	return fmt.Sprintf("all that has changed here since the branch %s, committed or not, new files included "+
		"(git diff, with the ref %s)", name, base)
}

func (r repository) between(from, to, what string) string {
	base := r.git("merge-base", from, to)
	if base == "" {
		return ""
	}
	return fmt.Sprintf("%s (git diff, with the ref %s..%s)%s", what, base, to, r.elsewhere(to))
}

// elsewhere warns that the files on disk are not those under review.
func (r repository) elsewhere(commit string) string {
	if commit == r.commit("HEAD") {
		return ""
	}
	return ". It is not checked out, so read a file with git show and the ref " + commit + ":PATH"
}

// onTrunk reports whether the branch that is checked out is the one that others are merged into.
func (r repository) onTrunk() bool {
	remote := strings.TrimPrefix(r.git("symbolic-ref", "--short", "refs/remotes/origin/HEAD"), "origin/")
	current := r.git("symbolic-ref", "--short", "HEAD")
	return current != "" && slices.Contains([]string{"main", "master", remote}, current)
}

// commit is the hash that a name stands for, or "".
func (r repository) commit(name string) string {
	if name == "" || strings.HasPrefix(name, "-") {
		return ""
	}
	return r.git("rev-parse", "--verify", "--quiet", name+"^{commit}")
}

// git returns what it prints, or "" if it fails. It fetches nothing, not even for a partial clone.
func (r repository) git(args ...string) string {
	w := r.env.Workspace
	var out bytes.Buffer
	env := append(child.GitEnv(w.Environ()), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	git, err := child.Start(child.Spec{Argv: append([]string{"git"}, args...), Dir: w.Jail.Dir(), Env: env, Stdout: &out})
	if err != nil {
		return ""
	}
	if code, err := git.Wait(r.ctx); code != 0 || err != nil {
		return ""
	}
	return strings.TrimSpace(out.String())
}
