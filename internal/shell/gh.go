package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A sandboxed command has no GitHub login. Its runs of gh are made for it, outside, if they only read. This file says
// which do. It is asked twice: for the gate, when some words may be unknown, and for each run, when all are known.
// The second answer is what guards the login, so anything that is not listed here is refused.

// AnyRepo stands among a read's repositories for those that it does not name one by one, as in a search.
const AnyRepo = "*"

// GitHubRead is a run of gh that changes nothing, goes to no other host than gh's own, and does not print the token.
type GitHubRead struct {
	Repos []string // as OWNER/NAME, besides the one that gh finds for its folder
	File  string   // the file of a repository whose content it prints
	Diff  bool     // it prints a diff as git does
	// Patches is set if the API's answer holds changed lines. It has the arguments that fetch that answer whole.
	Patches []string
}

const (
	ghGlobalReads = "repo:list search:issues search:prs search:repos search:commits"
	ghReads       = ghGlobalReads + " pr:view pr:list pr:status pr:checks pr:diff issue:view issue:list issue:status " +
		"run:view run:list run:watch workflow:view workflow:list release:view release:list repo:view label:list"

	// ghValued take a value in every command that has them.
	ghValued = "-R --repo -q --jq -t --template --json -S --search -b --branch"
	// ghFilters pick or shape what is shown. Their values are checked as if they were operands, which is stricter.
	ghFilters = "-c -L -s -a -A -B -H -l -d -m -e -u -j -v -i -r -y -O --comments --limit --state --status --assignee " +
		"--author --app --base --head --label --draft --mention --milestone --event --user --commit --created " +
		"--workflow --all --job --attempt --log --log-failed --verbose --exit-status --compact --watch --interval " +
		"--fail-fast --required --name-only --patch --ref --yaml --exclude-drafts --exclude-pre-releases --order " +
		"--sort --owner --language --topic --visibility --merged --updated --closed --match --involves " +
		"--review-requested --conflict-status --no-archived --source --fork"

	ghAPIValued   = "-q --jq -t --template -X --method -H --header -f --raw-field -F --field"
	ghAPISwitches = "--paginate --slurp --silent -i --include"
	ghAPIShapers  = "-q --jq -t --template --slurp --silent -i --include"
)

var (
	ghRepo = regexp.MustCompile(`^(?:(?:https://)?github\.com/)?([\w-]+/[\w.-]+)$`)
	ghLink = regexp.MustCompile(`^https://github\.com/([\w-]+/[\w.-]+)/`)
	// ghOtherRepos matches the words of a search that reach beyond one repository.
	ghOtherRepos = regexp.MustCompile(`(?i)\b(repo|org|user|owner):`)
	// jqEnvironment matches the two ways in which gh's own jq reads variables, the token among them.
	jqEnvironment = regexp.MustCompile(`\benv\b|\$ENV`)

	// The rest of the API has webhooks, variables, leaked secrets, archives and blobs that have no name.
	ghRepoEndpoint = regexp.MustCompile(`^repos/([^/]+/[^/]+)(?:/((?:pulls|issues|commits|compare|branches|tags|` +
		`releases|labels|milestones|check-runs|check-suites|statuses|contributors|languages|readme|license|contents|` +
		`actions/(?:runs|jobs|workflows)|git/(?:refs?|matching-refs|trees|tags|commits))(?:/.*)?))?$`)
	ghOtherEndpoint = regexp.MustCompile(`^(user|users/[\w-]+|rate_limit|search/(issues|repositories|commits))$`)
	// ghOddEndpoint matches a path that may come to mean another, or that asks for a diff.
	ghOddEndpoint   = regexp.MustCompile(`[%#\\]|//|/\.\.?(/|$)|\.(diff|patch)/?$|/contents/.*[{:]`)
	ghPatchEndpoint = regexp.MustCompile(`^(pulls/(.*/)?(files|comments)|commits/|compare/)`)
	ghPlainHeader   = regexp.MustCompile(`(?i)^(accept: *application/(json|vnd\.github(\.v3)?(\.raw)?(\+json)?)|` +
		`x-github-api-version: *[\d-]+)$`)
	// graphQLActs matches a query that changes something, or that selects the content of files.
	graphQLActs = regexp.MustCompile(`\b(mutation|Blob|diffHunk|gists?)\b`)
)

// ReadsGitHub judges the arguments of one run of gh. The error says why it is no mere read.
func ReadsGitHub(args []string) (GitHubRead, error) {
	words := make([]word, len(args))
	for i, arg := range args {
		words[i] = word{text: arg}
	}
	return readsGitHub(words)
}

// SearchesOtherRepos reports whether a search in GitHub's syntax names a repository or an owner.
func SearchesOtherRepos(search string) bool { return ghOtherRepos.MatchString(search) }

// gh judges a run of the GitHub CLI. Only one that is found through the PATH can be made for a sandboxed command.
func (r *run) gh(throughPath bool) {
	read, err := readsGitHub(r.words)
	if err != nil || !throughPath {
		r.writer("gh")
		if slices.ContainsFunc(r.words, func(w word) bool { return among(w.text, "DELETE -XDELETE --method=DELETE") }) {
			r.destroysIf(true)
		}
		r.part.NoSandbox = "it uses your GitHub login for more than reading"
		return
	}
	r.prefix("gh")
	r.markReadOnly()
	r.part.GitHub = true
	r.part.Wide = hasUnknown(r.words)
	r.GitHub = append(r.GitHub, read)
	if read.File != "" {
		r.readsIfSecret(read.File)
	}
}

// readsGitHub lets a word that is not known pass, except as the name of a command or a flag.
func readsGitHub(words []word) (read GitHubRead, err error) {
	args := arguments{operands: words}
	command := args.operand(0) + ":" + args.operand(1)
	switch {
	case args.operand(0) == "api":
		err = read.addAPI(words[1:])
	case among(command, "--version: version: --help: auth:status") && len(words) <= 2:
	case among(command, ghReads):
		err = read.addCommand(command, words[2:])
	default:
		err = errors.New("it is not one of the commands that are known only to read")
	}
	return read, err
}

func (read *GitHubRead) addCommand(command string, words []word) error {
	switches := ghFilters
	if command == "run:list" { // elsewhere -w opens a browser
		switches += " -w"
	}
	flags, operands, err := parseGH(words, ghValued, switches)
	if err != nil {
		return err
	}
	read.Diff = command == "pr:diff"
	if among(command, ghGlobalReads) {
		read.Repos = append(read.Repos, AnyRepo)
	}
	for _, flag := range flags {
		switch {
		case among(flag.name, "-R --repo"):
			err = errors.Join(err, read.addRepo(ghRepo, flag.value))
		case among(flag.name, "-S --search") && SearchesOtherRepos(flag.value.text):
			read.Repos = append(read.Repos, AnyRepo)
		}
	}
	for _, operand := range operands {
		switch {
		case command == "repo:view":
			err = errors.Join(err, read.addRepo(ghRepo, operand))
		case strings.Contains(operand.text, ":/") || strings.HasPrefix(operand.text, "//"):
			err = errors.Join(err, read.addRepo(ghLink, operand))
		case strings.Contains(operand.text, "/") && strings.Contains(operand.text, "#"):
			return fmt.Errorf("%.80q may name another host; give its number, and --repo", operand.text)
		}
	}
	return err
}

func (read *GitHubRead) addRepo(form *regexp.Regexp, w word) error {
	if w.unknown {
		return nil
	}
	match := form.FindStringSubmatch(w.text)
	if match == nil {
		return fmt.Errorf("%.80q may name another host", w.text)
	}
	read.Repos = append(read.Repos, match[1])
	return nil
}

func (read *GitHubRead) addAPI(words []word) error {
	flags, operands, err := parseGH(words, ghAPIValued, ghAPISwitches)
	if err != nil {
		return err
	}
	if len(operands) != 1 {
		return errors.New("it does not name one endpoint")
	}
	isGraphQL := operands[0].String() == "graphql"
	hasFields, hasMethod := false, false
	whole := []string{"api"}
	for _, flag := range flags {
		value := flag.value.text
		isField, isTyped := among(flag.name, "-f --raw-field -F --field"), among(flag.name, "-F --field")
		isMethod := among(flag.name, "-X --method")
		switch {
		case isMethod && !strings.EqualFold(flag.value.String(), "GET"):
			return errors.New("it is no GET")
		case among(flag.name, "-H --header") && !ghPlainHeader.MatchString(value):
			return fmt.Errorf("it sets the header %.80q", value)
		case isTyped && strings.Contains(value, "=@"):
			return errors.New("it sends a file")
		// gh fills in the placeholders of a typed field, so such a query could become any other.
		case isGraphQL && isField && strings.HasPrefix(value, "query") && (isTyped || graphQLActs.MatchString(value)):
			return errors.New("its query may change something, or show files")
		}
		hasFields = hasFields || isField
		hasMethod = hasMethod || isMethod
		switch {
		case flag.name == "--paginate":
			whole = append(whole, flag.name)
		case !among(flag.name, ghAPIShapers):
			whole = append(whole, flag.name, value)
		}
	}
	switch {
	case isGraphQL:
		read.Repos = append(read.Repos, AnyRepo)
		return nil
	case hasFields && !hasMethod:
		return errors.New("its fields make it a POST")
	case operands[0].unknown:
		return nil
	}
	return read.addEndpoint(operands[0].text, append(whole, operands[0].text))
}

// addEndpoint is given the arguments that fetch the endpoint's whole answer.
func (read *GitHubRead) addEndpoint(endpoint string, whole []string) error {
	path, _, _ := strings.Cut(endpoint, "?")
	path = strings.TrimPrefix(strings.TrimPrefix(path, "https://api.github.com/"), "/")
	if ghOtherEndpoint.MatchString(path) {
		read.Repos = append(read.Repos, AnyRepo)
		return nil
	}
	match := ghRepoEndpoint.FindStringSubmatch(path)
	// To gh, an endpoint with "://" anywhere is a whole address.
	isAddress := strings.Contains(strings.TrimPrefix(endpoint, "https://api.github.com/"), "://")
	if match == nil || isAddress || ghOddEndpoint.MatchString(path) {
		return fmt.Errorf("%.80q is not an endpoint that is known to hold no secret", endpoint)
	}
	repo, rest := match[1], match[2]
	if !among(repo, "{owner}/{repo} :owner/:repo") {
		read.Repos = append(read.Repos, repo)
	}
	if file, ok := strings.CutPrefix(rest, "contents/"); ok {
		read.File = file
	}
	if ghPatchEndpoint.MatchString(rest) {
		read.Patches = whole
	}
	return nil
}

// ghFlag has a value only if it is one of those that take one.
type ghFlag struct {
	name  string
	value word
}

// parseGH fails at a flag that is not listed, at short flags that are run together, and at a filter that reads the
// environment.
func parseGH(words []word, valued, switches string) (flags []ghFlag, operands []word, err error) {
	afterSwitch := false
	for i := 0; i < len(words); i++ {
		w := words[i]
		if !strings.HasPrefix(w.text, "-") {
			operands = append(operands, w)
			afterSwitch = false
			continue
		}
		if w.text == "--" && !afterSwitch {
			return flags, append(operands, words[i+1:]...), nil
		}
		name, value, attached := strings.Cut(w.text, "=")
		if len(w.text) > 2 && w.text[1] != '-' && (among(w.text[:2], valued) || w.text[1] == 'L') {
			name, value, attached = w.text[:2], strings.TrimPrefix(w.text[2:], "="), true
		}
		flag := ghFlag{name: name, value: word{text: value, unknown: w.unknown}}
		switch {
		case !among(name, valued) && !among(name, switches):
			return nil, nil, fmt.Errorf("it has the flag %.40s", name)
		case among(name, valued) && !attached:
			// A switch before it may have taken it for a value, which would leave the next word a flag or an operand.
			i++
			if i == len(words) || strings.HasPrefix(words[i].text, "-") && (afterSwitch || !among(name, "-S --search")) {
				return nil, nil, fmt.Errorf("%s has no value", name)
			}
			flag.value = words[i]
			if afterSwitch && strings.Contains(flag.value.text, ":/") {
				operands = append(operands, flag.value)
			}
		}
		if among(name, "-q --jq") && jqEnvironment.MatchString(flag.value.text) {
			return nil, nil, errors.New("its filter may read the environment")
		}
		afterSwitch = among(name, switches) && !attached
		flags = append(flags, flag)
	}
	return flags, operands, nil
}
