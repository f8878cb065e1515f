// Package worktree makes, lists and removes a repository's git worktrees, for sessions that work side by side.
// It runs git as the user, on the user's own command, and never with --force. It imports no loop.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/child"
)

const branchPrefix = "tenon/"

const maxName = 64 // characters

// validName leaves the length to maxName. As a count here it would take milliseconds to compile, at every start.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// Repository is the one that a folder is in.
type Repository struct {
	top    string // of the folder's own working tree
	folder string // from top
	env    []string
}

// Worktree is one that is linked to a repository. Its name is that of its folder.
type Worktree struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Branch string `json:"branch"` // empty if its HEAD is detached
	head   string
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string, env []string) (*Repository, error) {
	r := &Repository{env: child.GitEnv(env)}
	out, err := r.git(ctx, dir, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("worktrees need git and a repository, so run this in one: %w", err)
	}
	top, prefix, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	r.top, r.folder = filepath.Clean(top), prefix
	return r, nil
}

func (r *Repository) git(ctx context.Context, dir string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	process, err := child.Start(child.Spec{
		Argv: append([]string{"git"}, args...), Dir: dir, Env: r.env,
		Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		return "", err
	}
	code, err := process.Wait(ctx)
	if err == nil && code != 0 {
		err = fmt.Errorf("git %s: %.1000s", args[0], strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), err
}

// List returns the linked worktrees, whoever made them.
func (r *Repository) List(ctx context.Context) ([]Worktree, error) {
	_, linked, err := r.list(ctx)
	return linked, err
}

func (r *Repository) list(ctx context.Context) (main string, linked []Worktree, err error) {
	out, err := r.git(ctx, r.top, "worktree", "list", "--porcelain")
	if err != nil {
		return "", nil, err
	}
	var all []Worktree
	for line := range strings.Lines(out) {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "worktree":
			all = append(all, Worktree{Name: filepath.Base(value), Path: filepath.Clean(value)})
		case "HEAD":
			all[len(all)-1].head = value
		case "branch":
			all[len(all)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	main, linked = all[0].Path, all[1:]
	if strings.Contains(filepath.ToSlash(main), "/.git/") { // git names a submodule by its git folder
		main = r.top
	}
	return main, linked, r.repair(ctx, main, linked)
}

// repair mends the way back from each worktree to a repository that has moved. A worktree that has moved along with
// it, as when a folder above both is renamed, gets its new path in linked.
func (r *Repository) repair(ctx context.Context, main string, linked []Worktree) error {
	args := []string{"worktree", "repair"}
	for i, w := range linked {
		beside := Worktree{Path: pathBeside(main, w.Name)}
		if !exists(w.Path) && isCutOff(beside) {
			linked[i].Path = beside.Path
			args = append(args, beside.Path)
		}
	}
	if !slices.ContainsFunc(linked, isCutOff) {
		return nil
	}
	_, err := r.git(ctx, r.top, args...)
	return err
}

// Repair mends the worktrees of a repository that has moved to top.
func Repair(ctx context.Context, top string, env []string) error {
	r, err := Open(ctx, top, env)
	if err != nil {
		return err
	}
	_, err = r.List(ctx)
	return err
}

// pathBeside is where Add puts a worktree.
func pathBeside(main, name string) string { return filepath.Join(main+".worktrees", name) }

func isCutOff(w Worktree) bool {
	link, err := os.ReadFile(filepath.Join(w.Path, ".git"))
	to := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if !filepath.IsAbs(to) { // as with worktree.useRelativePaths
		to = filepath.Join(w.Path, to)
	}
	return err == nil && !exists(to)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ErrUnknown says that no worktree has a name.
var ErrUnknown = errors.New("there is no such worktree")

// Find returns the worktree with a name.
func (r *Repository) Find(ctx context.Context, name string) (Worktree, error) {
	all, err := r.List(ctx)
	if err != nil {
		return Worktree{}, err
	}
	all = slices.DeleteFunc(all, func(w Worktree) bool { return w.Name != name })
	switch len(all) {
	case 0:
		return Worktree{}, fmt.Errorf(`%.80q: %w; "tenon worktrees list" shows those there are`, name, ErrUnknown)
	case 1:
		return all[0], nil
	}
	return Worktree{}, fmt.Errorf(`both %s and %s have that name; rename one with "git worktree move"`,
		all[0].Path, all[1].Path)
}

// Workspace is the folder of a worktree that matches the one that was opened, or else its top.
func (r *Repository) Workspace(w Worktree) (string, error) {
	if !exists(w.Path) {
		return "", fmt.Errorf(`the folder of that worktree, %s, is gone; run "tenon worktrees remove %s"`, w.Path, w.Name)
	}
	if dir := filepath.Join(w.Path, r.folder); exists(dir) {
		return dir, nil
	}
	return w.Path, nil
}

// Add makes a worktree beside the repository, where none of the repository's tools will come upon it. Its branch
// starts at HEAD, unless an earlier worktree of that name has left one.
func (r *Repository) Add(ctx context.Context, name string) (Worktree, error) {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > maxName {
		return Worktree{}, fmt.Errorf(`a worktree cannot be called %.80q; use up to %d letters, digits, "_", "-" and "."`,
			name, maxName)
	}
	if !r.has(ctx, "HEAD") {
		return Worktree{}, errors.New("a worktree starts from a commit, and this repository has none; commit first")
	}
	main, _, err := r.list(ctx)
	if err != nil {
		return Worktree{}, err
	}
	local, err := r.localFiles(ctx)
	if err != nil {
		return Worktree{}, err
	}
	w := Worktree{Name: name, Path: pathBeside(main, name), Branch: branchPrefix + name}
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o777); err != nil {
		return w, fmt.Errorf(`%w; make the worktree elsewhere with "git worktree add FOLDER/%s", and run this again`,
			err, name)
	}
	args := []string{"worktree", "add", "--quiet", "-b", w.Branch, w.Path}
	if r.has(ctx, "refs/heads/"+w.Branch) {
		args = []string{"worktree", "add", "--quiet", w.Path, w.Branch}
	}
	if _, err := r.git(ctx, r.top, args...); err != nil {
		return w, err
	}
	if err := copyFiles(r.top, w.Path, local); err != nil {
		return w, fmt.Errorf("the worktree %s lacks some local files; copy them yourself: %w", w.Path, err)
	}
	return w, nil
}

func (r *Repository) has(ctx context.Context, revision string) bool {
	_, err := r.git(ctx, r.top, "rev-parse", "--verify", "--quiet", revision)
	return err == nil
}
