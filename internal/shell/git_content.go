package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// Git keeps every file that was ever committed, and no sandbox can hide one of them without hiding them all.
// This file says which of those a git command could show. Only the repository knows their names.

// GitScope is the set of files whose content a git command shows or stores.
type GitScope int

// The scopes.
const (
	GitNothing  GitScope = iota
	GitAnything          // any file of any commit, in submodules too
	GitDiff              // those that differ between its operands
	GitLog               // those that the commits of a log change
	GitShow              // those that its operands change, or are
	GitStash             // those that a stash changes
	GitTree              // those of the commits among its operands, or else of the index
	GitGrep              // the same, but with no commit it reads the disk
	GitStage             // those on disk that differ from the index
)

// GitCall is one run of git.
type GitCall struct {
	Dirs  []string // where it may run, as names for Look; nil for anywhere
	Scope GitScope
	// Summary says that it compares the files of its scope, and prints only their names or counts.
	Summary bool
	// NamesOnly says that a summary has no counts, for which git would read the files.
	NamesOnly bool
	// End is the offset in the command at which more arguments could be put, or 0 if that is not known.
	End int
	// Options are those that choose the files. None of them runs a program or writes a file.
	Options []string
	// Operands are revisions and pathspecs, with "--" where it was given.
	Operands []string
}

const (
	// gitSilent are the subcommands that never print or export what a file holds.
	gitSilent = "--version version help init branch tag remote describe shortlog rev-parse rev-list ls-files ls-tree " +
		"ls-remote merge-base name-rev show-ref show-branch for-each-ref symbolic-ref update-ref check-ignore " +
		"check-attr check-ref-format count-objects cherry var fetch pull push switch merge cherry-pick revert rm mv " +
		"clean apply gc prune repack fsck maintenance pack-refs hash-object write-tree commit-tree sparse-checkout " +
		"verify-commit verify-tag patch-id stripspace interpret-trailers"
	// gitRestorers are those that can put a committed file on the disk.
	gitRestorers = "checkout switch restore reset revert cherry-pick merge rebase stash sparse-checkout"

	// The flags of log, show and diff, by what they mean for the files that are shown. Any other could mean anything.
	// A name that ends in "=" takes a value, which may be the next word.
	gitPatches = "-p -u -U -c -W --patch --unified --cc --dd --check --binary --patch-with-stat --patch-with-raw " +
		"--word-diff --word-diff-regex --color-words --diff-merges --function-context"
	gitLineCounts = "--stat --numstat --shortstat --dirstat --compact-summary"
	gitSummaries  = gitLineCounts + " -s --no-patch --quiet --summary --raw --name-only --name-status"
	gitChoosers   = "-g --walk-reflogs --all --branches --tags --remotes --reflog --first-parent --no-merges " +
		"--merges --follow --cached --staged --merge-base --full-history --no-walk"
	gitCounts  = "-n= --max-count="
	gitFilters = "-S= -G= -i -E -F --since= --after= --until= --before= --author= --committer= --grep= --skip= " +
		"--diff-filter= --pickaxe-regex --pickaxe-all --all-match --invert-grep --regexp-ignore-case " +
		"--extended-regexp --reverse --topo-order --date-order --graph --ancestry-path --cherry-pick"
	gitLooks = "-w -b -z -M -R -a -m -r --text --oneline --format --pretty --date= --decorate --no-decorate " +
		"--abbrev --abbrev-commit --color --no-color --color-moved --relative-date --parents --left-right --no-notes " +
		"--no-ext-diff --no-textconv --no-prefix --no-renames --find-renames --relative --exit-code --minimal " +
		"--patience --histogram --diff-algorithm= --full-index --ignore-all-space --ignore-space-change " +
		"--ignore-space-at-eol --ignore-blank-lines --ignore-cr-at-eol --ignore-submodules --stat-width= " +
		"--no-commit-id --root"

	gitGrepLooks = "-n -i -I -w -v -h -H -E -G -F -P -o -a -p -W -z -r -e= -A= -B= -C= -m= --line-number " +
		"--ignore-case --word-regexp --invert-match --extended-regexp --fixed-strings --perl-regexp --only-matching " +
		"--text --full-name --heading --break --color --no-color --column --show-function --function-context --and " +
		"--or --not --all-match --untracked --context= --max-count= --after-context= --before-context= --max-depth="
	gitGrepSummaries = "-l -L -c -q --name-only --files-with-matches --files-without-match --count --quiet"
)

var (
	// gitCount matches -5, which limits a log.
	gitCount = regexp.MustCompile(`^-[0-9]+$`)
	// gitCountOption matches a count that has its number, and so cannot take the next word for it.
	gitCountOption = regexp.MustCompile(`^(-n|--max-count=)[0-9]+$`)
	// gitRedirect matches a variable that can point git at another repository, or change what its words mean.
	gitRedirect = regexp.MustCompile(`\bGIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|CONFIG\w*|\w*OBJECT\w*|\w+_PATHSPECS)=`)
	// gitRawFormat matches the field of a format that stands for a whole object.
	gitRawFormat = regexp.MustCompile(`%\(\*?raw\)`)
	// gitShowsPatch matches a word that makes a log print content, also among other short flags.
	gitShowsPatch = regexp.MustCompile(`^(-[^-SGn]*[puUcWL]|--(patch|unified|cc|dd|check|binary|word-diff|color-words|` +
		`diff-merges|remerge-diff|function-context)([-=]|$))`)
)

// gitContent notes what the subcommand could show. Where it is not plain, its options may have changed what it means.
func (r *run) gitContent(sub string, args arguments, at dirs, plain bool) {
	call := gitScope(sub, r.words[1:], args)
	if !plain {
		call = call.widened()
	}
	if call.Scope != GitNothing {
		call.Dirs, call.End = at, r.end
		r.Git = append(r.Git, call)
	}
	r.movesRefs = r.movesRefs || r.part.Risk != permissions.Read && !among(sub, "add archive")
}

// widened is the call where its words may not mean what they do now.
func (c GitCall) widened() GitCall {
	if c.Scope == GitNothing || c.Scope == GitStage || c.Summary || c.Scope == GitShow && c.namesFiles() {
		return c
	}
	return GitCall{Dirs: c.Dirs, Scope: GitAnything}
}

// namesFiles reports whether each operand is COMMIT:PATH, which is judged by its path wherever the commit is.
func (c GitCall) namesFiles() bool {
	return len(c.Operands) > 0 && !slices.ContainsFunc(c.Operands, func(operand string) bool {
		return !strings.Contains(operand, ":") || strings.Contains(operand, "{") || strings.HasPrefix(operand, ":/")
	})
}

func gitScope(sub string, words []word, args arguments) GitCall {
	anythingIf := func(shows bool) GitCall {
		if shows {
			return GitCall{Scope: GitAnything}
		}
		return GitCall{}
	}
	unknown := hasUnknown(words)
	patch := unknown || slices.ContainsFunc(words, func(w word) bool { return gitShowsPatch.MatchString(w.text) })
	switch sub {
	case "log", "whatchanged":
		if !patch {
			return GitCall{}
		}
		return gitCompares(GitLog, words)
	case "diff":
		if len(words) > 0 && words[0].String() == "--no-index" {
			return GitCall{}
		}
		return gitCompares(GitDiff, words)
	case "show":
		return gitCompares(GitShow, words)
	case "reflog", "diff-tree", "diff-index", "diff-files":
		return anythingIf(patch)
	case "stash":
		return gitStash(words, args, patch)
	case "grep":
		return gitGrep(words)
	case "archive":
		return gitArchive(words)
	case "blame", "annotate":
		return gitBlame(args, unknown)
	case "cat-file":
		return gitCatFile(args, unknown)
	case "add", "stage":
		return gitAdd(args, unknown)
	case "status", "commit":
		own := parse(words, "-m -F -C -c --message --file --author --date")
		if own.has("-v -p --verbose --patch --interactive") || sub == "status" && unknown {
			return GitCall{Scope: GitDiff, Operands: []string{"HEAD"}}
		}
		return GitCall{}
	case "for-each-ref", "tag", "branch": // a ref may point to a file's content, which this format prints
		return anythingIf(slices.ContainsFunc(words, func(w word) bool { return gitRawFormat.MatchString(w.text) }))
	case "config":
		return anythingIf(args.has("--blob"))
	case "worktree": // a copy of the files is at paths that no rule names
		return anythingIf(among(args.operand(0), "add ?"))
	case "checkout", "reset", "restore":
		return anythingIf(args.has("-p --patch"))
	case "rebase", "am":
		return anythingIf(args.has("-x --exec --show-current-patch"))
	case "submodule", "bisect":
		runsMore := func(w word) bool { return among(w.String(), "foreach run visualize view ?") }
		return anythingIf(slices.ContainsFunc(args.operands, runsMore))
	}
	return anythingIf(!among(sub, gitSilent)) // such as format-patch, clone or an alias
}

// gitFlag is a flag with its value, as one word.
type gitFlag struct{ name, whole string }

// is reports whether the flag is in a list.
func (f gitFlag) is(list string) bool { return among(f.name, list) || among(f.name+"=", list) }

// gitParse is stricter than parse: it fails at a word that is not known, and at a flag that is not listed.
func gitParse(words []word, listed string) (flags []gitFlag, operands []string, ok bool) {
	if hasUnknown(words) {
		return nil, nil, false
	}
	for i := 0; i < len(words); i++ {
		text, first := words[i].text, len(flags)
		switch {
		case !strings.HasPrefix(text, "-") || slices.Contains(operands, "--") || text == "--":
			operands = append(operands, text)
			continue
		case gitCount.MatchString(text):
			flags = append(flags, gitFlag{"-n", "-n" + text[1:]})
		case strings.HasPrefix(text, "--"):
			name, _, _ := strings.Cut(text, "=")
			flags = append(flags, gitFlag{name, text})
		default:
			flags = append(flags, gitShortFlags(text, listed)...)
		}
		if len(flags) == first || slices.ContainsFunc(flags[first:], func(f gitFlag) bool { return !f.is(listed) }) {
			return nil, nil, false
		}
		last := &flags[len(flags)-1]
		if last.whole == last.name && among(last.name+"=", listed) && i+1 < len(words) {
			i++
			if len(last.name) > 2 {
				last.whole += "="
			}
			last.whole += words[i].text
		}
	}
	return flags, operands, true
}

// gitShortFlags splits a word such as -pw or -U5.
func gitShortFlags(text, listed string) (flags []gitFlag) {
	for i := 1; i < len(text); i++ {
		name, rest := "-"+text[i:i+1], text[i+1:]
		if among(name+"=", listed) || strings.Trim(rest, "0123456789%") == "" {
			return append(flags, gitFlag{name, name + rest})
		}
		flags = append(flags, gitFlag{name, name})
	}
	return flags
}

func hasGitFlag(flags []gitFlag, list string) bool {
	return slices.ContainsFunc(flags, func(f gitFlag) bool { return f.is(list) })
}

// gitCompares reads the arguments of a subcommand that prints differences.
func gitCompares(scope GitScope, words []word) GitCall {
	listed := strings.Join([]string{gitPatches, gitSummaries, gitChoosers, gitCounts, gitFilters, gitLooks}, " ")
	flags, operands, ok := gitParse(words, listed)
	if !ok {
		return GitCall{Scope: GitAnything}
	}
	call := GitCall{Scope: scope, Operands: operands}
	call.Summary = hasGitFlag(flags, gitSummaries) && !hasGitFlag(flags, gitPatches)
	call.NamesOnly = call.Summary && !hasGitFlag(flags, gitLineCounts)
	// Leaving a filter out can only add files, unless a count then ends the log before the commits that it would pick.
	filtered := hasGitFlag(flags, gitFilters)
	for _, flag := range flags {
		if flag.is(gitChoosers) || gitCountOption.MatchString(flag.whole) && !filtered {
			call.Options = append(call.Options, flag.whole)
		}
	}
	if scope == GitShow && hasGitFlag(flags, gitCounts) { // a count makes it walk, as a log does
		call.Options = append(call.Options, "--do-walk")
	}
	return call
}

func gitStash(words []word, args arguments, patch bool) GitCall {
	switch {
	case len(words) > 0 && words[0].String() == "show":
		// Its -u adds the untracked files, which are always counted.
		addsUntracked := func(w word) bool { return among(w.String(), "-u --include-untracked") }
		rest := slices.DeleteFunc(slices.Clone(words[1:]), addsUntracked)
		call := gitCompares(GitStash, rest)
		if len(rest) == len(call.Operands) {
			call.Summary = call.Scope == GitStash
		}
		return call
	case among(args.operand(0), "list ?") && patch, args.has("-p --patch"):
		return GitCall{Scope: GitAnything}
	}
	return GitCall{}
}

func gitArchive(words []word) GitCall {
	_, operands, ok := gitParse(words, "-v -o= --output= --format= --prefix=")
	if !ok {
		return GitCall{Scope: GitAnything}
	}
	return GitCall{Scope: GitTree, Operands: operands}
}

func gitGrep(words []word) GitCall {
	flags, operands, ok := gitParse(words, gitGrepLooks+" --cached "+gitGrepSummaries)
	switch {
	case !ok || !hasGitFlag(flags, "-e") && len(operands) > 0 && among(operands[0], "-- ("):
		return GitCall{Scope: GitAnything}
	case hasGitFlag(flags, gitGrepSummaries):
		return GitCall{}
	case !hasGitFlag(flags, "-e") && len(operands) > 0:
		operands = operands[1:] // the pattern
	}
	switch {
	case slices.Contains(operands, "("):
		return GitCall{Scope: GitAnything}
	case hasGitFlag(flags, "--cached"):
		return GitCall{Scope: GitTree, Operands: operands}
	}
	return GitCall{Scope: GitGrep, Operands: operands}
}

// gitBlame takes each operand for a file: blame shows the lines of the one that it names, and of no other.
func gitBlame(args arguments, unknown bool) GitCall {
	if unknown || slices.ContainsFunc(args.operands, func(w word) bool { return w.glob }) {
		return GitCall{Scope: GitAnything}
	}
	call := GitCall{Scope: GitShow}
	for _, w := range slices.Concat(args.operands, args.values) {
		call.Operands = append(call.Operands, ":./"+w.text)
	}
	return call
}

func gitCatFile(args arguments, unknown bool) GitCall {
	unlisted := func(flag string) bool { return !among(flag, "-p -t -s -e --batch-check") }
	switch {
	case unknown || slices.ContainsFunc(args.flags, unlisted):
		return GitCall{Scope: GitAnything}
	case len(args.operands) == 0 || len(args.flags) > 0 && !args.has("-p"):
		return GitCall{}
	}
	// A commit is printed without its changes.
	return GitCall{Scope: GitShow, Summary: true, Operands: []string{args.operand(len(args.operands) - 1)}}
}

func gitAdd(args arguments, unknown bool) GitCall {
	if args.has("-n --dry-run") {
		return GitCall{}
	}
	call := GitCall{Scope: GitStage, Options: []string{"--modified"}}
	if !args.has("-u --update") || args.has("-A --all") {
		call.Options = append(call.Options, "--others")
	}
	if !args.has("-f --force") {
		call.Options = append(call.Options, "--exclude-standard")
	}
	call.Operands = []string{"--"}
	for _, w := range args.operands {
		call.Operands = append(call.Operands, w.text)
	}
	if unknown || len(args.operands) == 0 {
		call.Operands = []string{"--", ":/"}
	}
	return call
}

// widenGitCalls widens the calls of a script that changes what their words mean before they run.
func (a *analysis) widenGitCalls(line string) {
	redirected := a.Risk != permissions.Read && gitRedirect.MatchString(line)
	if a.readsRestored() {
		a.Git = append(a.Git, GitCall{Scope: GitAnything})
	}
	for i := range a.Git {
		if redirected {
			a.Git[i].Dirs = nil
		}
		if redirected || a.movesRefs {
			a.Git[i] = a.Git[i].widened()
		}
	}
}

// readsRestored reports whether a secret file could be read after git has put it on the disk. The sandbox hides
// only those that are there when the command starts.
func (a *analysis) readsRestored() bool {
	restored := false
	for _, part := range a.Parts {
		if len(part.Words) > 1 && part.Words[0] == "git" {
			restored = restored || part.Risk != permissions.Read && among(part.Words[1], gitRestorers)
			continue
		}
		namesSecret := func(name string) bool {
			path, _ := a.look(name)
			return path.Zone == permissions.Secret
		}
		if restored && (part.Wide || slices.ContainsFunc(part.Words, namesSecret)) {
			return true
		}
	}
	return false
}
