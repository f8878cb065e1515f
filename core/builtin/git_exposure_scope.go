package builtin

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions/jail"
)

// This file finds the files that one run of git shows, in a repository that git_exposure.go has picked.

// errUnclear says that a call's files cannot be told from the rest of the history.
var errUnclear = errors.New("the files are not known")

// addRepo adds the files of a call in one repository, or all of its files if the call's are not known.
func (e *exposure) addRepo(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	// The command will follow replaced commits, so the search for its files must.
	repo.env = slices.DeleteFunc(repo.env, func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_NO_REPLACE_OBJECTS=")
	})
	err := e.addScope(ctx, repo, call)
	if _, failed := errors.AsType[gitFailure](err); failed || errors.Is(err, errUnclear) {
		if call.Summary && failed {
			return nil
		}
		return e.addEverything(ctx, repo)
	}
	return err
}

// addScope adds the files that a call's kind of subcommand shows.
func (e *exposure) addScope(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	switch call.Scope {
	case shell.GitAnything:
		return errUnclear
	case shell.GitStage:
		return e.addStaged(ctx, repo, call)
	case shell.GitTree, shell.GitGrep:
		return e.addTrees(ctx, repo, call)
	case shell.GitShow:
		return e.addObjects(ctx, repo, call)
	case shell.GitStash:
		if call.Summary && !repo.enabled("stash.showpatch") {
			return nil
		}
		return e.addChanges(ctx, repo, call, "stash", "show", "--include-untracked")
	}
	if call.Summary {
		return nil
	}
	// A difference between two blobs or two folders does not say where they are from.
	kinds, err := repo.objectTypes(ctx, revisionsOf(call.Operands))
	if err != nil {
		return err
	}
	if slices.Contains(kinds, "blob") || slices.Contains(kinds, "tree") {
		return errUnclear
	}
	if call.Scope == shell.GitDiff {
		return e.addChanges(ctx, repo, call, "diff")
	}
	return e.addLog(ctx, repo, call)
}

// addLog adds the files that the commits of a log change.
func (e *exposure) addLog(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	if repo.enabled("log.follow") {
		repo.settings = append(repo.settings, "log.follow=true")
	}
	// A log with no count is as slow to check as the whole history. That is cached, and most
	// often has no restricted file, in which case the log has none either.
	counted := slices.ContainsFunc(call.Options, func(option string) bool {
		return strings.HasPrefix(option, "-n") || strings.HasPrefix(option, "--max-count")
	})
	if !counted && len(call.Operands) == 0 {
		whole := &exposure{w: e.w, histories: e.histories, secret: map[string]bool{}}
		if err := whole.addEverything(ctx, repo); err != nil {
			return err
		}
		if len(whole.secret) == 0 && len(whole.undecided) == 0 && whole.outside == "" {
			return nil
		}
	}
	return e.addChanges(ctx, repo, call, "log", "-m", "--format=")
}

// addChanges adds the files of the differences that a subcommand lists for the call's arguments.
func (e *exposure) addChanges(ctx context.Context, repo *gitRepo, call shell.GitCall, subcommand ...string) error {
	if call.Scope == shell.GitDiff {
		subcommand = append(subcommand, skipSubmodules)
	}
	top := repo.top()
	var touched []string
	err := repo.eachChange(ctx, "", func(c gitChange) {
		if c.onDisk && e.isRestricted(filepath.Join(top, c.name)) {
			touched = append(touched, c.name)
		} else {
			e.add(top, c.name)
		}
	}, slices.Concat(subcommand, rawChanges, call.Options, call.Operands)...)
	if err == nil && len(touched) > 0 {
		// The raw list includes a file of which only the time has changed. --numstat does not.
		err = repo.eachField(ctx, "", func(entry string) {
			if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 && slices.Contains(touched, fields[2]) {
				e.add(top, fields[2])
			}
		}, slices.Concat(subcommand, []string{"--numstat"}, rawChanges[1:], call.Options, call.Operands)...)
	}
	if err != nil || repo.config["diff.submodule"] != "diff" {
		return err
	}
	return e.addSubmodules(ctx, repo)
}

// addObjects adds the files that show is given as COMMIT:PATH or by their hashes, and those that its commits change.
func (e *exposure) addObjects(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	var rest []string
	for i, operand := range call.Operands {
		if operand == "--" {
			rest = append(rest, call.Operands[i:]...)
			break
		}
		revision, name, isFile := splitObject(operand)
		kinds, err := repo.objectTypes(ctx, []string{revision})
		switch {
		case err != nil:
			return err
		case isFile && kinds[0] == "tree": // whose own path is not known
			return errUnclear
		case isFile && (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")):
			e.add(repo.dir.Name, name)
		case isFile:
			e.add(repo.top(), name)
		case kinds[0] == "blob":
			err = e.addBlob(ctx, repo, operand)
		case kinds[0] != "tree": // a tree is shown as a list of names
			rest = append(rest, operand)
		}
		if err != nil {
			return err
		}
	}
	if call.Summary || len(call.Operands) > 0 && len(rest) == 0 {
		return nil
	}
	call.Operands = rest
	return e.addChanges(ctx, repo, call, "show", "-m", "--format=")
}

// addBlob adds each name that the history has for a blob.
func (e *exposure) addBlob(ctx context.Context, repo *gitRepo, object string) error {
	found := false
	args := []string{"log", "--all", "--reflog", "-m", "--format=", "--find-object=" + object + "^{blob}"}
	err := repo.eachChange(ctx, "", func(c gitChange) {
		found = true
		e.add(repo.top(), c.name)
	}, append(args, rawChanges...)...)
	e.unnamed = e.unnamed || !found
	return err
}

// addTrees adds the files that the call's commits have at its paths. With no commit, they are those of the index.
func (e *exposure) addTrees(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	kinds, err := repo.objectTypes(ctx, upTo(call.Operands, "--"))
	if err != nil {
		return err
	}
	if slices.Contains(kinds, "blob") || slices.Contains(kinds, "tree") {
		return errUnclear
	}
	count := len(upTo(kinds, "")) // the paths start at the first operand that is no object
	commits := call.Operands[:count]
	pathspec := slices.DeleteFunc(slices.Clone(call.Operands[count:]), func(s string) bool { return s == "--" })
	if len(pathspec) == 0 {
		pathspec = []string{"."}
	}
	if len(commits) == 0 {
		if err := e.addIndexed(ctx, repo, call.Scope == shell.GitGrep, pathspec); err != nil {
			return err
		}
	}
	for _, commit := range commits {
		empty, err := repo.emptyTree(ctx)
		if err != nil {
			return err
		}
		allFiles := shell.GitCall{Operands: append([]string{empty, commit, "--"}, pathspec...)}
		if err := e.addChanges(ctx, repo, allFiles, "diff"); err != nil {
			return err
		}
	}
	if !repo.enabled("submodule.recurse") {
		return nil
	}
	return e.addSubmodules(ctx, repo)
}

// addIndexed adds the files of the index. A secret one that would be read from the disk is left to the sandbox
// and the masker.
func (e *exposure) addIndexed(ctx context.Context, repo *gitRepo, fromDisk bool, pathspec []string) error {
	return repo.eachField(ctx, "", func(entry string) {
		// Any other tag is for a file that git does not look for on the disk, as after --assume-unchanged.
		tag, name, _ := strings.Cut(entry, " ")
		path := filepath.Join(repo.top(), name)
		mayBeSecret := e.w.Jail.IsSecret(path) || jail.SecretContent(path) != "" && e.inWorkspace(path)
		if !fromDisk || tag != "H" || !mayBeSecret {
			e.add(repo.top(), name)
		}
	}, append([]string{"ls-files", "-v", "-z", "--full-name", "--"}, pathspec...)...)
}

// addStaged adds the files that git add would read. In the sandbox it would fail at a secret one.
func (e *exposure) addStaged(ctx context.Context, repo *gitRepo, call shell.GitCall) error {
	return repo.eachField(ctx, "", func(name string) { e.add(repo.top(), name) },
		slices.Concat([]string{"ls-files", "-z", "--full-name"}, call.Options, call.Operands)...)
}
