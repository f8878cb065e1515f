package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	exposureTimeout = 15 * time.Second // for finding the files that the git commands of one call would show
	maxExposed      = 200              // secret files that the gate is told of by name
)

// exposure collects the restricted files that a command would get from git: secret ones, and those outside the
// workspace. The sandbox can hide such a file on disk, but not its copies in git's objects. Git is asked only for
// names, with options of our own choosing, so this is as harmless as the git tool.
type exposure struct {
	w         *tool.Workspace
	histories *gitHistories
	secret    map[string]bool
	undecided map[contentSearch]map[string]bool // the names of files that their content may make secret
	outside   string                            // one file that is in the repository and not in the workspace
	unnamed   bool                              // the command shows a blob for which no name was found
}

// exposeGit adds to an action what its runs of git would show. If that cannot be learned, the user is asked.
func exposeGit(
	ctx context.Context, w *tool.Workspace, histories *gitHistories, calls []shell.GitCall, action *permissions.Action,
) {
	if len(calls) == 0 || needsProgram("git")(w.Environ()) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, exposureTimeout)
	defer cancel()
	e := &exposure{w: w, histories: histories, secret: map[string]bool{}}
	var err error
	for _, call := range calls {
		err = errors.Join(err, e.addCall(ctx, call))
	}
	err = errors.Join(err, e.addSecretContent(ctx))
	names := slices.Sorted(maps.Keys(e.secret))
	for _, name := range names[:min(len(names), maxExposed)] {
		path := permissions.Path{Name: name, Zone: permissions.Secret, OnlyRead: true}
		if !slices.Contains(action.Paths, path) {
			action.Paths = append(action.Paths, path)
		}
	}
	if e.outside != "" {
		path := permissions.Path{Name: e.outside, Zone: permissions.Repository, OnlyRead: true}
		action.Paths = append(action.Paths, path)
	}
	switch {
	case ctx.Err() != nil:
		action.Private = fmt.Sprintf("more of git's history than could be checked for secret files in %s",
			exposureTimeout)
	case err != nil || e.unnamed:
		action.Private = "files from git that could not be checked for secret ones"
	case len(names) > maxExposed:
		action.Private = fmt.Sprintf("%d files from git that may hold secrets", len(names))
	}
}

// add judges a file by its name alone: what is at that path now says nothing of what git holds.
func (e *exposure) add(top, name string) {
	path := filepath.Join(top, name)
	if e.w.Jail.IsSecret(path) {
		e.secret[path] = true
		return
	}
	if e.outside == "" && !e.inWorkspace(path) {
		e.outside = path
	}
	if pattern := jail.SecretContent(path); pattern != "" {
		e.addUndecided(contentSearch{dir: top, pattern: pattern}, name)
	}
}

func (e *exposure) inWorkspace(path string) bool {
	return slices.ContainsFunc(e.w.Jail.Folders().Roots, func(root string) bool { return subpath.Holds(root, path) })
}

// isRestricted reports whether the gate could object to a path.
func (e *exposure) isRestricted(path string) bool {
	return e.w.Jail.IsSecret(path) || !e.inWorkspace(path)
}

// addCall adds the files of one run of git, in each folder where it may run.
func (e *exposure) addCall(ctx context.Context, call shell.GitCall) error {
	repoUnknown := call.Dirs == nil
	for _, dir := range call.Dirs {
		place, err := e.w.Jail.Resolve(dir)
		if err != nil || !place.Folder { // the command may make it, as a clone of any repository here
			repoUnknown = true
			continue
		}
		repo := &gitRepo{w: e.w, dir: place}
		err = repo.open(ctx)
		if errors.Is(err, errNoWorkTree) {
			if _, err := repo.output(ctx, "rev-parse", "--git-dir"); err != nil {
				continue // it is in no repository
			}
			// It is git's own data. The rules go by the paths of its working tree, which may be any.
			repoUnknown = true
			err = e.addHistory(ctx, repo)
		} else if err == nil {
			err = e.addRepo(ctx, repo, call)
		}
		if err != nil {
			return err
		}
	}
	if !repoUnknown || call.Scope == shell.GitStage {
		return nil
	}
	return e.addAllRepos(ctx, call)
}

// addAllRepos is for a call that may run in any repository of the workspace.
func (e *exposure) addAllRepos(ctx context.Context, call shell.GitCall) error {
	dirs := e.w.Jail.Folders().Roots
	if e.w.Sandbox != nil {
		dirs = slices.Concat(dirs, e.w.Sandbox.Repositories())
	}
	if !call.Summary {
		call = shell.GitCall{Scope: shell.GitAnything}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		repo, err := openRepo(ctx, e.w, dir)
		if err == nil {
			err = e.addRepo(ctx, repo, call)
		}
		if err != nil && !errors.Is(err, errNoWorkTree) {
			return err
		}
	}
	return nil
}

// addEverything adds every file that the repository and its submodules have ever held.
func (e *exposure) addEverything(ctx context.Context, repo *gitRepo) error {
	if err := e.addHistory(ctx, repo); err != nil {
		return err
	}
	if err := e.addIndexed(ctx, repo, false, []string{":/"}); err != nil {
		return err
	}
	return e.addSubmodules(ctx, repo)
}

func (e *exposure) addHistory(ctx context.Context, repo *gitRepo) error {
	names, err := e.histories.names(ctx, repo)
	top := repo.top()
	for name := range names {
		e.add(top, name)
	}
	return err
}

func (e *exposure) addSubmodules(ctx context.Context, repo *gitRepo) error {
	submodules, err := repo.submodules(ctx, "--", ":/")
	for _, sub := range submodules {
		err = errors.Join(err, e.addEverything(ctx, sub))
	}
	return err
}
