package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A host that the user has allowed for downloads also takes uploads, and the sandbox's proxy cannot tell the two
// apart. So the programs that are known to send are told apart here, and ask.

const changesRemote = "it can change something on another machine"

// senders are the words that make a program send, wherever they stand among its arguments.
var senders = map[string][]string{
	"npm": npmSenders, "pnpm": npmSenders, "yarn": npmSenders, "bun": npmSenders,
	"cargo": {"publish", "yank", "owner", "release"}, "gem": {"push", "yank", "owner"}, "twine": {"upload"},
	"uv": {"publish"}, "poetry": {"publish"}, "pdm": {"publish"}, "hatch": {"publish"}, "flit": {"publish"},
	"maturin": {"publish", "upload"}, "deno": {"publish"}, "jsr": {"publish"}, "lerna": {"publish"},
	"changeset": {"publish"}, "vsce": {"publish"}, "dart": {"pub publish"}, "flutter": {"pub publish"},
	"mix": {"hex.publish"}, "mvn": mavenSenders, "mvnw": mavenSenders, "gradle": {"publish"}, "gradlew": {"publish"},
	"dotnet": {"nuget push", "nuget delete"}, "nuget": {"push", "delete"}, "rake": {"release"},
	"docker": imageSenders, "podman": imageSenders, "helm": {"push"}, "hg": {"push"}, "svn": {"commit", "ci"},
	"git-lfs": {"push"}, "scp": {""}, "sftp": {""},
	"terraform": {"apply"}, "tofu": {"apply"}, "pulumi": {"up"}, "kubectl": {"apply"}, "vercel": {"deploy", "--prod"},
	"wrangler": {"deploy"}, "netlify": {"deploy"}, "firebase": {"deploy"}, "fly": {"deploy"}, "flyctl": {"deploy"},
	"serverless": {"deploy"}, "cdk": {"deploy"},
}

var (
	npmSenders   = []string{"publish", "unpublish", "deprecate", "dist-tag add", "dist-tag rm", "owner add", "owner rm"}
	mavenSenders = []string{"deploy", "release:perform"}
	imageSenders = []string{"push", "--push"}
)

const (
	// runners start a program that they are given by name, as in "npx lerna" and "python -m twine".
	runners = "npx bunx uvx pipx uv poetry pipenv pdm bundle npm pnpm yarn corepack python python3"

	curlUploads = "-d -F -T -K --data --data-ascii --data-binary --data-raw --data-urlencode --json --form " +
		"--form-string --upload-file --config"
	curlValued = curlUploads + " -X -H -o -u -A -e -b -c -m -w -D -r -x --request --header --output --user " +
		"--user-agent --referer --cookie --cookie-jar --max-time --connect-timeout --write-out --retry --retry-delay " +
		"--dump-header --range --noproxy --max-redirs --retry-max-time --limit-rate --cacert"
	methodFlags = "-X --request --method"
	wgetUploads = "--post-data --post-file --body-data --body-file"
	wgetValued  = wgetUploads + " -O -o -T -t --method --header --output-document"
)

// loopbackAddress matches one on this machine, where the session's own servers are.
var loopbackAddress = regexp.MustCompile(`^(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d*)?([/?]|$)`)

// sends reports whether a program is known to change something on another machine with these arguments.
func sends(name string, words []word) bool {
	switch name {
	case "curl":
		return uploads(words, curlValued, curlUploads)
	case "wget":
		return uploads(words, wgetValued, wgetUploads)
	case "ssh": // unless it only prints its settings, its version or what it supports
		return len(words) == 0 || !among(words[0].text, "-G -V -Q")
	case "rsync":
		return slices.ContainsFunc(parse(words, "").operands, func(w word) bool { return strings.Contains(w.text, ":") })
	}
	var texts []string
	for _, w := range words {
		texts = append(texts, w.text)
	}
	for _, sender := range senders[name] {
		if hasAll(texts, sender) {
			return !slices.Contains(texts, "--dry-run") || slices.Contains(texts, "--no-dry-run")
		}
	}
	if !among(name, runners) && !strings.HasPrefix(name, "python3.") {
		return false
	}
	for i, w := range words {
		if strings.HasPrefix(w.text, "-") || among(w.text, "run exec x dlx tool") {
			continue
		}
		program, _, _ := strings.Cut(path.Base(w.text), "@")
		return sends(program, words[i+1:])
	}
	return false
}

// uploads reports whether a client of HTTP sends a body, or uses a method that changes, anywhere but to this machine.
func uploads(words []word, valued, bodies string) bool {
	args := parse(words, valued)
	changes := slices.ContainsFunc(args.flags, func(flag string) bool { return among(flag, bodies) })
	if slices.Contains(args.flags, "-G") && !args.has("-F -T -K") { // which puts the data in the query of a GET
		changes = false
	}
	if args.has(methodFlags) {
		methods := parse(words, methodFlags).values
		isChanging := func(w word) bool { return !among(strings.ToUpper(w.String()), "GET HEAD OPTIONS") }
		changes = changes || len(methods) == 0 || slices.ContainsFunc(methods, isChanging)
	}
	isRemote := func(w word) bool { return !loopbackAddress.MatchString(w.text) }
	return changes && (len(args.operands) == 0 || slices.ContainsFunc(args.operands, isRemote))
}
