package shell

import (
	"slices"
	"strings"
)

// destroyers are the words that make a program destroy work, wherever they stand among its arguments.
var destroyers = []string{
	"rm", "unlink", "shred", "truncate", "wipefs", "mkfs", "mkswap", "fdisk", "parted", "dropdb", "rimraf",
	"crontab -r",
	"rsync --delete", "rsync --del", "rsync --delete-after", "rsync --delete-before", "rsync --delete-during",
	"rsync --delete-delay", "rsync --delete-excluded", "rsync --remove-source-files",
	"docker prune", "docker volume rm", "docker down -v", "docker down --volumes", "docker-compose down -v",
	"podman prune", "kubectl delete", "helm uninstall", "terraform destroy", "terraform -destroy",
	"gh delete", "aws s3 rm", "aws s3 rb", "gcloud delete",
	"hg purge", "hg revert", "hg strip", "svn revert", "npx rimraf", "redis-cli flushall", "redis-cli flushdb",
}

// subcommands is how many words after its name say what a program will do.
var subcommands = map[string]int{
	"go": 1, "cargo": 1, "npm": 1, "pnpm": 1, "yarn": 1, "bun": 1, "deno": 1, "pip": 1, "pip3": 1, "uv": 1,
	"poetry": 1, "bundle": 1, "make": 1, "just": 1, "mvn": 1, "gradle": 1, "gradlew": 1, "dotnet": 1,
	"docker": 1, "podman": 1, "kubectl": 1, "helm": 1, "terraform": 1, "brew": 1, "apt": 1, "apt-get": 1,
	"systemctl": 1, "hg": 1, "svn": 1, "npx": 1, "uvx": 1, "mix": 1, "rake": 1,
	"gh": 2, "aws": 2, "gcloud": 2,
	// An interpreter's next word is its script.
	"python": 1, "python3": 1, "node": 1, "ruby": 1, "perl": 1, "php": 1, "lua": 1,
	"sh": 1, "bash": 1, "zsh": 1, "dash": 1, "source": 1, ".": 1,
}

// writer judges any program that is not known only to read.
func (r *run) writer(name string) {
	args := parse(r.words, "")
	capable, does := false, false
	for _, destroyer := range destroyers {
		program, rest, _ := strings.Cut(destroyer, " ")
		if program == name || program == "mkfs" && strings.HasPrefix(name, "mkfs.") {
			capable = true
			does = does || hasAll(r.part.Words[1:], rest)
		}
	}
	if name == "dd" {
		capable = true
		does = slices.ContainsFunc(r.words, func(w word) bool { return strings.HasPrefix(w.text, "of=") })
	}
	if capable {
		r.destroysIf(does)
	}
	r.prefix(name)
	if sends(name, r.words) {
		r.part.NoSandbox = changesRemote
	}
	isRunner := among(name, "uv poetry pipenv bundle pnpm npm yarn")
	if isRunner && len(r.words) > 1 && among(r.words[0].text, "run exec") &&
		slices.Contains(destroyers, r.words[1].text) {
		r.destroysIf(true)
	}
	if among(name, "cp rsync") && args.has("-r -R -a --recursive --archive") { // it writes and reads more than it names
		r.markDisguised()
	}
	switch last := len(args.operands) - 1; {
	case among(name, "cp install rsync") && last > 0 && !args.has("-t --target-directory"):
		r.paths(args.operands[:last], reads)
		r.paths(args.operands[last:], writes)
	case among(name, "cp install rsync mv ln mkdir touch tee rmdir rm unlink"):
		r.paths(args.operands, writes)
		r.paths(args.values, writes)
	case among(name, "chmod chown chgrp") && last >= 0:
		r.paths(args.operands[min(1, last):], writes)
	case name == "sed":
		unplain := func(w word) bool {
			return isSedScript(w) && !sedPlain.MatchString(w.text) || sedActs.MatchString(w.text)
		}
		r.part.Prefix = 2
		if len(r.words) == 0 || r.words[0].text != "-i" || slices.ContainsFunc(r.words, unplain) || args.has("-f") {
			r.markDisguised()
		}
		notFile := func(w word) bool { return strings.HasPrefix(w.text, "-") || isSedScript(w) }
		r.paths(slices.DeleteFunc(slices.Clone(r.words), notFile), writes)
	default:
		for _, w := range slices.Concat(args.operands, args.values) {
			// As in curl -d @FILE and dd if=FILE.
			w.text = strings.TrimPrefix(w.text[strings.IndexByte(w.text, '=')+1:], "@")
			r.paths([]word{w}, mentions)
		}
	}
	// A builtin that sets a variable or a name changes what the programs after it are.
	if among(name, "alias hash enable set shopt unset read mapfile readarray getopts env printenv ssh su") {
		r.markDisguised()
	}
}

// hasAll reports whether each word of list is among the words.
func hasAll(words []string, list string) bool {
	return !slices.ContainsFunc(strings.Fields(list), func(want string) bool { return !slices.Contains(words, want) })
}

// isSedScript tells a script from a file by its shape.
func isSedScript(w word) bool {
	text := w.text
	substitutes := len(text) > 3 && text[0] == 's' &&
		strings.ContainsAny(text[1:2], "/|#,@") && strings.Count(text, text[1:2]) >= 3
	addressed := strings.HasPrefix(text, "/") && (strings.HasSuffix(text, "/d") || strings.Contains(text, "/s/"))
	return !w.unknown && (substitutes || addressed)
}

// prefix works out what "always" would allow: the program and its subcommand.
func (r *run) prefix(name string) {
	if strings.HasPrefix(name, "python3.") {
		name = "python3"
	}
	depth, words := subcommands[name], r.part.Words
	if depth > 0 && len(words) > 2 && among(words[1], "-m run exec x dlx tool mod compose") {
		depth += 1 + subcommands[words[2]] // as in uv run python SCRIPT
	}
	for _, w := range words[1:min(len(words), depth+1)] {
		if strings.HasPrefix(w, "-") && w != "-m" {
			if name != "make" {
				r.part.Prefix = 0 // such as python -c, which can do anything
			}
			return
		}
		r.part.Prefix++
	}
	// Allowing the bare name would allow every subcommand.
	if len(words) <= depth && !among(name, "make just") {
		r.part.Prefix = 0
	}
}
