package search

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/child"
)

// traceVariable matches those that would have git write a log, also into its output.
var traceVariable = regexp.MustCompile(`(?i)^GIT_TRACE\w*=`)

// index is the files that a repository tracks, which no ignore rule applies to.
type index struct {
	top   string          // as a prefix of the paths that it judges
	names func() []string // sorted; git is asked only once a rule has matched something
	fold  bool
}

func (s Scope) indexOf(ctx context.Context, top string, fold bool) *index {
	return &index{top: top, fold: fold, names: sync.OnceValue(func() []string {
		listed := s.askGit(ctx, top, "ls-files", "-z") // without git, tracked files may be reported as ignored
		if fold {
			listed = lower(listed)
		}
		names := strings.Split(listed, "\x00")
		slices.Sort(names)
		return names
	})}
}

// askGit returns what git prints, which is nothing if it is missing or refuses.
func (s Scope) askGit(ctx context.Context, top string, args ...string) string {
	if s.Environ == nil {
		return ""
	}
	// Whatever the repository's config says, git starts no monitor and fetches nothing.
	env := slices.DeleteFunc(child.GitEnv(s.Environ()), traceVariable.MatchString)
	env = append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	if home := s.Jail.Home(); home != "" {
		env = append(env, "HOME="+home)
	}
	argv := append([]string{"git", "--no-pager", "-c", "core.fsmonitor="}, args...)
	var out bytes.Buffer
	git, err := child.Start(child.Spec{Argv: argv, Dir: top, Env: env, Stdout: &out})
	if err != nil {
		return ""
	}
	_, _ = git.Wait(ctx) // what it listed before a failure still holds
	return out.String()
}

// tracks reports whether an absolute path with slashes is tracked, or is a folder with something tracked in it.
func (x *index) tracks(path string) bool {
	if x == nil {
		return false
	}
	name, names := path[len(x.top):], x.names()
	if x.fold {
		name = lower(name)
	}
	if _, found := slices.BinarySearch(names, name); found {
		return true
	}
	at, _ := slices.BinarySearch(names, name+"/")
	return at < len(names) && strings.HasPrefix(names[at], name+"/")
}
