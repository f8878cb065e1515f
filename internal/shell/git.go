package shell

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

const (
	gitReaders = "status diff log show blame shortlog describe rev-parse rev-list ls-files ls-tree cat-file grep " +
		"merge-base name-rev show-ref for-each-ref check-ignore check-attr count-objects diff-tree range-diff cherry " +
		"whatchanged version"

	// gitRuns are the flags that make git run a program or write a file of the caller's choosing.
	gitRuns = "--ext-diff --textconv --output --open-files-in-pager --filters --exec --upload-pack --receive-pack " +
		"--template --config"
	// gitLongValued are the flags that take a value in each subcommand that has them.
	gitLongValued = "--message --author --since --until --grep --format --contains --merged --no-merged --sort " +
		"--points-at"
)

// gitValued lists the flags of a subcommand that take a value. A letter that does so in one is a switch in another,
// and to take a switch for one of these would hide the flag after it.
func gitValued(sub string) string {
	switch {
	case among(sub, "log show whatchanged reflog rev-list diff diff-tree diff-index diff-files"):
		return gitLongValued + " -n -S -G -L"
	case among(sub, "commit commit-tree tag merge stash notes revert cherry-pick subtree symbolic-ref update-ref"):
		return gitLongValued + " -m"
	case among(sub, "blame annotate"):
		return gitLongValued + " -L -S"
	case sub == "grep":
		return "-e -m"
	case sub == "clean":
		return "-e --exclude"
	case sub == "config":
		return "-t --type --default --comment"
	}
	return gitLongValued
}

// git judges a run of git: first the options before the subcommand, which it strips, then the subcommand.
func (r *run) git() {
	hidden, literal := false, false
	repositories := r.at
	if r.hasChangedDir() { // which picks the repository, as -C does
		r.part.Indirect = true
	}
	for len(r.words) > 0 && strings.HasPrefix(r.words[0].text, "-") && r.words[0].text != "--version" {
		option, width := r.words[0].text, 1
		if among(option, "-C -c --git-dir --work-tree --namespace") && len(r.words) > 1 {
			width = 2
		}
		if option == "-c" && width == 2 && strings.HasPrefix(strings.ToLower(r.words[1].text), "alias.") {
			r.destroysIf(true) // the subcommand can then stand for any other
		}
		if option == "-C" && width == 2 {
			within := run{analysis: r.analysis, name: "cd", words: r.words[1:2], at: r.at}
			r.at = within.changeDir()
			repositories = r.at
		}
		if strings.HasPrefix(option, "--git-dir") {
			folder := r.words[width-1]
			folder.text = strings.TrimPrefix(folder.text, "--git-dir=")
			within := run{analysis: r.analysis, name: "cd", words: []word{folder}, at: r.at}
			repositories = within.changeDir()
		}
		hidden = hidden || r.at == nil || !among(option, "-C -P --no-pager --no-optional-locks --literal-pathspecs")
		literal = literal || option == "--literal-pathspecs"
		r.words = r.words[width:]
		r.part.Words = slices.Delete(r.part.Words, 1, 1+width)
		r.part.Indirect = true
	}
	if len(r.words) == 0 || !r.words[0].known() {
		r.markDisguised()
		r.destroysIf(false)
		if len(r.words) > 0 {
			r.Git = append(r.Git, GitCall{Scope: GitAnything})
		}
		return
	}
	sub := r.words[0].text
	args := parse(r.words[1:], gitValued(sub))
	plain := !hidden && !literal
	r.part.Prefix = 2
	if among(sub, "remote stash worktree") && len(r.part.Words) > 2 {
		r.part.Prefix++
	}
	switch {
	case among(sub, gitReaders) || sub == "--version" || gitLists(sub, r.words[1:], args):
		r.markReadOnly()
		// A value may be a flag after all, if the flag before it was itself the value of one that is not listed.
		for _, value := range args.values {
			hidden = hidden || gitRunsMore(sub, parse([]word{value}, ""))
		}
		r.part.Wide = args.unknown || sub == "grep" || args.has("--no-index --contents")
		r.gitPaths(sub, args)
	case among(sub, "config submodule bisect difftool mergetool filter-repo"): // each can be made to run a program
		hidden = true
	default:
		r.paths(args.operands, mentions)
	}
	r.gitContent(sub, args, repositories, plain)
	if r.part.Risk != permissions.Read {
		r.part.NoSandbox = r.gitNeedsNoSandbox(sub, args)
	}
	if hidden || gitRunsMore(sub, args) {
		r.markDisguised()
	}
	if does, capable := r.gitDestroys(sub, args); capable && r.part.Risk != permissions.Read {
		r.destroysIf(does)
	}
}

// gitRunsMore reports whether a flag makes git run a program or write a file of the caller's choosing.
func gitRunsMore(sub string, args arguments) bool {
	// --text is a flag of its own, and no short form of --textconv.
	isOwn := func(flag string) bool { return flag == "--text" || flag == "--filter" }
	args.flags = slices.DeleteFunc(slices.Clone(args.flags), isOwn)
	return args.has(gitRuns) || sub == "grep" && args.has("-O") || sub == "rebase" && args.has("-x")
}

// gitLists reports whether a subcommand that can change things is here only listing them.
func gitLists(sub string, words []word, args arguments) bool {
	first := args.operand(0)
	switch sub {
	case "branch", "tag":
		const changing = "-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to --unset-upstream " +
			"--edit-description --no-list"
		return !args.has(changing) && (first == "" || args.has("-l --list -n"))
	case "remote":
		return first == "" || first == "get-url"
	case "stash", "worktree": // after a flag or "--", either word is a file to stash
		return len(words) > 0 && among(words[0].String(), "list show")
	case "symbolic-ref":
		return len(args.operands) == 1 && !args.has("-d --delete")
	case "submodule":
		return first == "status"
	case "reflog":
		return !among(first, "expire delete drop write ?")
	case "config":
		return gitConfigGets(words, args)
	case "clean":
		return args.has("-n --dry-run") && !parse(words, "").has("-f --force --no-dry-run")
	}
	return false
}

// gitConfigGets reports whether git config only prints. Its flags end at the key: what follows that is a value.
func gitConfigGets(words []word, args arguments) bool {
	const changing = "-f --file -e --edit --unset --unset-all --add --replace-all --remove-section --rename-section"
	end := len(words)
	if len(args.operands) > 0 {
		end = slices.Index(words, args.operands[0])
	}
	first := args.operand(0)
	oneKey := end == len(words)-1 && strings.Contains(first, ".")
	hasGetFlag := parse(words[:end], gitValued("config")).has("-l --list --get --get-all --get-regexp")
	return (hasGetFlag || oneKey || among(first, "get list")) && !args.has(changing)
}

// gitPaths notes the operands that are paths, and the file in REV:FILE, which need not exist now.
func (r *run) gitPaths(sub string, args arguments) {
	how := reads
	if among(sub, "status ls-files ls-tree check-ignore check-attr") {
		how = lists
	}
	for i, w := range args.operands {
		if sub == "grep" && i == 0 && !args.has("-e") {
			continue
		}
		r.paths([]word{w}, how)
		if how == reads {
			r.readsIfSecret(w.text[strings.LastIndexByte(w.text, ':')+1:])
		}
	}
}

// gitDestroys reports whether the subcommand destroys work with these arguments, and whether it could with others.
func (r *run) gitDestroys(sub string, args arguments) (does, capable bool) {
	first := args.operand(0)
	switch sub {
	case "clean", "filter-branch", "filter-repo", "prune":
		return true, true
	case "reset":
		return args.has("--hard --merge"), true
	case "checkout": // of a file, which discards its changes, and not of a branch
		isFile := func(w word) bool {
			onDisk := func(dir string) bool {
				_, exists := r.look(join(dir, w.text))
				return exists
			}
			return w.glob || strings.ContainsAny(w.text, "*:") || slices.ContainsFunc(r.at, onDisk)
		}
		branching := args.has("-b --orphan")
		capable = !branching || args.has("-f --force")
		if args.has("-- -f -p -B --force --patch --ours --theirs --pathspec-from-file") {
			return true, capable
		}
		if branching {
			return false, capable
		}
		return len(args.operands) > 1 || r.at == nil || slices.ContainsFunc(args.operands, isFile), capable
	case "restore":
		return !args.has("-S --staged") || args.has("-W --worktree"), true
	case "switch":
		return args.has("-f -C --force --discard-changes --force-create"), true
	case "stash":
		return among(first, "drop clear"), first != "push"
	case "branch":
		return args.has("-D -M -C -f --force"), true
	case "push":
		forced := slices.ContainsFunc(args.operands, func(w word) bool {
			return strings.HasPrefix(w.text, "+") || strings.HasPrefix(w.text, ":")
		})
		return forced || args.has("-f -d --force --force-with-lease --delete --mirror --prune"), true
	case "rm", "worktree", "submodule", "checkout-index", "mv":
		return args.has("-f --force") && !args.has("--cached"), true
	case "reflog":
		return among(first, "expire delete drop"), true
	case "gc":
		return args.has("--prune"), true
	case "update-ref":
		return args.has("-d"), true
	case "read-tree":
		return args.has("--reset"), true
	}
	return false, false
}

// gitNeedsNoSandbox says why a subcommand that changes something cannot do so in the sandbox, or is "".
func (r *run) gitNeedsNoSandbox(sub string, args arguments) string {
	const settings = "git's settings, which the sandbox keeps as they are"
	first := args.operand(0)
	switch {
	case among(sub, "push send-pack send-email"), among(sub, "lfs subtree svn") && among(first, "push dcommit"):
		return changesRemote
	case sub == "branch" && args.has("-u -t -m -M -c -C --set-upstream-to --unset-upstream --track --move --copy"),
		among(sub, "checkout switch") && args.has("-t --track"):
		return "it changes " + settings
	case among(sub, "config remote submodule"):
		return "git " + sub + " can change " + settings
	case sub == "worktree" && among(first, "remove move prune repair"):
		return "it changes git's list of worktrees, which the sandbox keeps as it is"
	case sub == "worktree" && first == "add":
		operands := parse(r.words[2:], "-b -B --reason").operands
		if len(operands) > 0 && !r.inWorkspace(operands[0]) {
			return "it makes a worktree that may be outside the workspace"
		}
	}
	return ""
}
