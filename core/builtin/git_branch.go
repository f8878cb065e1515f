package builtin

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// Git keeps a branch's upstream in its config, which the sandbox freezes because it can also name programs.

// quietBranchDeletion goes before a command that deletes branches. Git tries to rewrite the config for each one, and
// says that it failed though the branch is gone. The function drops those lines, and forgetBranches does that work.
const quietBranchDeletion = `git() { [ "$1" = branch ] || { command git "$@"; return; }; ` +
	`{ tenon_said=$(LC_ALL=C command git "$@" 2>&1 >&3); tenon_code=$?; } 3>&1; ` +
	`[ -z "$tenon_said" ] || printf '%s\n' "$tenon_said" | ` +
	`grep -Eiv '^(error: could not (write|lock) config file|warning: update of config-file failed)' >&2; ` +
	`return $tenon_code; }; `

// deletedBranches lists the names that the command gives to git branch -d.
func deletedBranches(parts []permissions.Part) (names []string) {
	for _, part := range parts {
		sub, flags, operands := gitWords(part)
		if sub == "branch" && (slices.Contains(flags, "-d") || slices.Contains(flags, "--delete")) {
			names = append(names, operands...)
		}
	}
	return names
}

// forgetBranches removes the settings of those of the branches that are gone. A new branch of the same name would
// otherwise get the old one's upstream.
func forgetBranches(ctx context.Context, w *tool.Workspace, names []string) {
	if len(names) == 0 {
		return
	}
	// Only the workspace's own .git is pinned. One in a subfolder could by now lead to any repository.
	repo, err := openRepo(ctx, w, ".")
	if err != nil {
		return
	}
	for _, name := range names {
		if repo.config["branch."+name+".remote"] != "" && !repo.hasBranch(ctx, name) {
			_, _ = repo.output(ctx, "config", "--local", "--remove-section", "branch."+name) // the branch is gone either way
		}
	}
}

// markNewUpstreams keeps from the sandbox each part that starts a branch from a remote's. Git would make the branch,
// and then fail to note its upstream.
func markNewUpstreams(ctx context.Context, w *tool.Workspace, dir jail.Place, parts []permissions.Part) {
	var repo *gitRepo
	for i, part := range parts {
		sub, flags, operands := gitWords(part)
		if !slices.Contains([]string{"checkout", "switch", "branch", "worktree"}, sub) || len(operands) == 0 {
			continue
		}
		if repo == nil {
			repo = &gitRepo{w: w, dir: dir}
			if err := repo.open(ctx); err != nil {
				return
			}
		}
		if repo.setsUpstream(ctx, sub, flags, operands) {
			parts[i].NoSandbox = "it notes a branch's upstream in git's settings, which the sandbox keeps as they are"
		}
	}
}

func (r *gitRepo) setsUpstream(ctx context.Context, sub string, flags, operands []string) bool {
	hasFlag := func(names ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(names, flag) })
	}
	if hasFlag("--no-track", "--detach", "-d", "--delete") {
		return false
	}
	start := operands[len(operands)-1]
	if sub == "branch" || hasFlag("-b", "-c", "--create") {
		remote, _, _ := strings.Cut(start, "/")
		_, isRemote := r.remotes()[remote]
		return len(operands) > 1 && isRemote
	}
	// A name that only a remote has is taken for a new branch that follows it.
	remote, _ := r.output(ctx, "for-each-ref", "--count=1", "refs/remotes/*/"+start)
	return remote != "" && !r.hasBranch(ctx, start)
}

func (r *gitRepo) hasBranch(ctx context.Context, name string) bool {
	return r.hasRef(ctx, "refs/heads/"+name)
}

// remotes gives the address of each remote by its name.
func (r *gitRepo) remotes() map[string]string {
	addresses := map[string]string{}
	for key, value := range r.config {
		rest, isRemote := strings.CutPrefix(key, "remote.")
		name, isAddress := strings.CutSuffix(rest, ".url")
		if isRemote && isAddress {
			addresses[name] = value
		}
	}
	return addresses
}

// gitWords splits a run of git that may change something. For any other part it returns nothing.
func gitWords(part permissions.Part) (sub string, flags, operands []string) {
	if part.Risk != permissions.Write || len(part.Words) < 2 || part.Words[0] != "git" {
		return "", nil, nil
	}
	for _, word := range part.Words[2:] {
		if strings.HasPrefix(word, "-") {
			flags = append(flags, word)
		} else {
			operands = append(operands, word)
		}
	}
	return part.Words[1], flags, operands
}
