package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions/jail"
)

// gitRepo runs git so that, whatever a repository's config and attributes say, it
// starts no program and writes nothing.
type gitRepo struct {
	w   *tool.Workspace
	dir jail.Place // where git runs; nothing above it is shown

	prefix   string // dir's path from the top of the repository: empty, or ending in a slash
	env      []string
	settings []string          // each is passed with -c
	config   map[string]string // the last value of each key, which git gives in lower case but for a subsection
}

// gitlinkMode begins the entry of a submodule in an index.
const gitlinkMode = "160000 "

var (
	gitErrorLine        = regexp.MustCompile(`(?m)^(fatal|error): .*`)
	gitHashLine         = regexp.MustCompile(`^[0-9a-f]+\n$`)
	harmlessGitVariable = regexp.MustCompile(`^GIT_(CONFIG_|CEILING_|AUTHOR_|COMMITTER_)`)
)

// errNoWorkTree is for a folder that is in no repository, in a bare one, or in git's own data.
var errNoWorkTree = errors.New("not in a git repository's working tree")

// gitEnviron is the environment without the variables that could point git at another repository
// or index, or change what a path means. Of the secret variables it has only those that match pass.
func gitEnviron(w *tool.Workspace, pass ...string) []string {
	env, _ := w.Unapproved(pass...)
	return slices.DeleteFunc(env, func(pair string) bool {
		name := strings.ToUpper(pair)
		return strings.HasPrefix(name, "GIT_") && !harmlessGitVariable.MatchString(name)
	})
}

// openRepo opens the repository that the folder of a name is in.
func openRepo(ctx context.Context, w *tool.Workspace, name string) (*gitRepo, error) {
	dir, err := w.Jail.Resolve(name)
	if err != nil {
		return nil, err
	}
	repo := &gitRepo{w: w, dir: dir}
	if err := repo.open(ctx); err != nil {
		return nil, err
	}
	return repo, nil
}

// open finds the repository, and the filters and hooks that must be turned off in it.
func (r *gitRepo) open(ctx context.Context) error {
	r.env = append(gitEnviron(r.w), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // stops a lazy fetch in a git too old to know GIT_NO_LAZY_FETCH
	)
	r.settings = []string{
		"core.fsmonitor=", "core.hooksPath=" + os.DevNull, "log.showSignature=false", "status.submoduleSummary=false",
		"diff.autoRefreshIndex=false", // diff would write the index in spite of GIT_OPTIONAL_LOCKS
		"core.quotePath=false", "blame.coloring=none",
		"diff.relative=false", "log.follow=false", "log.showRoot=true", "log.diffMerges=separate",
	}
	if _, err := child.LookPath("git", "", r.env); err != nil {
		return errors.New("git is not on the PATH; ask the user to install it")
	}
	out, err := r.output(ctx, "rev-parse", "--is-inside-work-tree", "--show-prefix")
	if err != nil && !strings.Contains(err.Error(), "not a git repository") {
		return err
	}
	prefix, inside := strings.CutPrefix(strings.TrimSuffix(out, "\n"), "true\n")
	r.prefix = prefix
	if !inside {
		return fmt.Errorf("%s is %w; if one is in a folder below, give that in paths", r.dir.Shown, errNoWorkTree)
	}
	// Git has no switch for all filters, nor for all the hooks that its config defines, so each is turned off by name.
	entries, err := r.output(ctx, "config", "--list", "-z")
	r.config = map[string]string{}
	for entry := range strings.SplitSeq(entries, "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		r.config[key] = value
		isHook := strings.HasPrefix(key, "hook.") && strings.HasSuffix(key, ".event")
		if !isHook && !strings.HasPrefix(key, "filter.") {
			continue
		}
		if strings.Contains(key, "=") { // -c would split it there
			return fmt.Errorf("git's config has %q, which cannot be turned off because of its name; "+
				"use run_command", key)
		}
		r.settings = append(r.settings, key+"=") // no command or event, and for "required" it means false
	}
	return err
}

// enabled reports whether the repository's config turns a switch on.
func (r *gitRepo) enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(r.config[key]))
}

// top is the root of the working tree.
func (r *gitRepo) top() string {
	return filepath.Join(r.dir.Name, strings.Repeat("../", strings.Count(r.prefix, "/")))
}

// gitFailure is the error of a git that ran, and exited with a code other than 0.
type gitFailure string

func (f gitFailure) Error() string { return string(f) }

// run returns up to limit bytes of git's output, and stops git if there are more.
func (r *gitRepo) run(ctx context.Context, limit int, args ...string) (out string, cut bool, err error) {
	p, err := collect(ctx, r.spec(args), limit)
	if err != nil {
		return "", false, err
	}
	if p.code != 0 {
		return "", false, failureOf(args[0], p.code, p.stderr)
	}
	return p.out, p.cut, nil
}

func (r *gitRepo) spec(args []string) child.Spec {
	argv := []string{"git", "--no-pager"}
	for _, setting := range r.settings {
		argv = append(argv, "-c", setting)
	}
	return child.Spec{Argv: append(argv, args...), Dir: r.dir.Name, Env: r.env}
}

// failureOf leaves out git's warnings, which can quote any file that the config names.
func failureOf(subcommand string, code int, stderr string) gitFailure {
	said := strings.Join(gitErrorLine.FindAllString(stderr, 5), "; ")
	return gitFailure(fmt.Sprintf("git %s failed with exit code %d. %.1000s", subcommand, code, said))
}

// eachField calls field with each NUL-terminated field of git's output, without holding the output in memory.
func (r *gitRepo) eachField(ctx context.Context, stdin string, field func(string), args ...string) error {
	return r.stream(ctx, stdin, &fieldWriter{field: field}, args...)
}

// stream runs git and copies its output to stdout.
func (r *gitRepo) stream(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	stderr := &headWriter{limit: maxStderr}
	spec := r.spec(args)
	spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader(stdin), stdout, stderr
	process, err := child.Start(spec)
	if err != nil {
		return err
	}
	code, err := process.Wait(ctx)
	if err == nil && code != 0 {
		return failureOf(args[0], code, string(stderr.kept))
	}
	return err
}

// fieldWriter cuts a stream at each NUL.
type fieldWriter struct {
	field   func(string)
	pending []byte
}

func (f *fieldWriter) Write(p []byte) (int, error) {
	f.pending = append(f.pending, p...)
	for {
		field, rest, ended := bytes.Cut(f.pending, []byte{0})
		if !ended {
			return len(p), nil
		}
		f.field(string(field))
		f.pending = rest
	}
}

// submodules opens the checked-out submodules that match a pathspec. Each has its own config to guard against.
func (r *gitRepo) submodules(ctx context.Context, pathspec ...string) ([]*gitRepo, error) {
	var names []string
	err := r.eachField(ctx, "", func(entry string) {
		if about, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, gitlinkMode) {
			names = append(names, name)
		}
	}, append([]string{"ls-files", "--stage", "-z"}, pathspec...)...)
	if err != nil {
		return nil, err
	}
	var found []*gitRepo
	for _, name := range slices.Compact(names) {
		path := filepath.Join(r.dir.Name, name)
		dir, err := r.w.Jail.Resolve(path)
		if err != nil || dir.Name != path {
			continue // it is behind a link, which git does not follow either
		}
		if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil {
			continue // it is not checked out
		}
		sub := &gitRepo{w: r.w, dir: dir}
		if err := sub.open(ctx); err != nil {
			return nil, fmt.Errorf("the submodule %s: %w", dir.Short, err)
		}
		if sub.prefix == "" {
			found = append(found, sub)
		}
	}
	return found, nil
}

// output returns all of git's output, and fails if that is too long.
func (r *gitRepo) output(ctx context.Context, args ...string) (string, error) {
	out, cut, err := r.run(ctx, maxCollected, args...)
	if cut {
		return "", fmt.Errorf("git %s lists too many names; narrow it with paths", args[0])
	}
	return out, err
}

// outputForModel returns git's output masked and capped. If it is cut, it ends with the advice.
func (r *gitRepo) outputForModel(ctx context.Context, advice string, args ...string) (textOutput, error) {
	out, cut, err := r.run(ctx, 2*maxOutput, args...)
	return capped(r.w, out, cut, advice), err
}

// resolveCommit turns a ref into a commit's hash. Git is given only those: a blob or a
// tree has no path by which to tell whether it is secret, or in the workspace.
func (r *gitRepo) resolveCommit(ctx context.Context, ref string) (string, error) {
	if ref == "" {
		ref = "HEAD"
	}
	if !strings.HasPrefix(ref, "-") {
		out, err := r.output(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
		if _, failed := errors.AsType[gitFailure](err); err != nil && !failed {
			return "", err
		}
		if gitHashLine.MatchString(out) {
			return strings.TrimSpace(out), nil
		}
	}
	if ref == "HEAD" {
		return "", errors.New("this branch has no commit yet; use status, or diff with the ref staged")
	}
	return "", fmt.Errorf("ref %q names no commit; "+
		"take a branch, a tag or a hash from log, and name a file by its path", ref)
}

// hasRef reports whether there is a ref of exactly this name.
func (r *gitRepo) hasRef(ctx context.Context, name string) bool {
	_, err := r.output(ctx, "show-ref", "--verify", "--quiet", name)
	return err == nil
}

// emptyTree is the hash of what comes before a first commit.
func (r *gitRepo) emptyTree(ctx context.Context) (string, error) {
	out, err := r.output(ctx, "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(out), err
}

// resolveRange is resolveCommit for a ref that may be a range.
func (r *gitRepo) resolveRange(ctx context.Context, ref string) (string, error) {
	for _, dots := range []string{"...", ".."} {
		if from, to, ok := strings.Cut(ref, dots); ok {
			from, err := r.resolveCommit(ctx, from)
			if err == nil {
				to, err = r.resolveCommit(ctx, to)
			}
			return from + dots + to, err
		}
	}
	return r.resolveCommit(ctx, ref)
}
