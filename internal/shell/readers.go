package shell

import (
	"regexp"
	"slices"
	"strings"
)

// reader is a program that only reads, unless it has one of the flags in unless.
// The sandbox holds it to that, so a mistake here costs a failed command.
type reader struct {
	use     use
	noPaths bool
	valued  string // its flags that take a value
	loads   string // those whose value is a file
	unless  string
	wide    string // its flags that make it read more than it names; "*" if it always does
	script  string // if its first operand is a pattern or a script: the flags that give that instead, or "-"
	most    int    // operands; one more is a file to write
}

const grepValued = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir"

var readers = func() map[string]reader {
	all := map[string]reader{
		"head":   {use: reads, valued: "-n -c"},
		"tail":   {use: reads, valued: "-n -c"},
		"cut":    {use: reads, valued: "-d -f -c -b"},
		"sort":   {use: reads, valued: "-k -t -o", unless: "-o --output --compress-program", wide: "--files0-from"},
		"uniq":   {use: reads, valued: "-f -s -w", most: 1},
		"xxd":    {use: reads, valued: "-l -s -c -g", most: 1},
		"base64": {use: reads, unless: "-o --output"},
		"file":   {use: reads, unless: "-C --compile", wide: "-f"},
		"diff":   {use: reads, wide: "*"},
		"wc":     {use: reads, wide: "--files0-from"},
		"column": {use: reads, valued: "-s"},
		"paste":  {use: reads, valued: "-d"},
		"grep": {
			use: reads, valued: grepValued, loads: "-f --file", script: "-e -f --regexp --file",
			wide: "-r -R -d --recursive --dereference-recursive --directories",
		},
		"rg": {
			use: reads, valued: "-e -f -m -A -B -C -g -t -T -r -j -M --glob --type --regexp --file --max-depth",
			loads: "-f --file", script: "-e -f --regexp --file --files", unless: "--pre --hostname-bin", wide: "*",
		},
		"ag":  {use: reads, script: "-", unless: "--pager", wide: "*"},
		"fd":  {use: lists, valued: "-e -t -d -E", script: "-", unless: "-x -X --exec --exec-batch", wide: "*"},
		"sed": {use: reads, valued: "-e -f --expression", script: "-e --expression", unless: "-f --file"},
		"awk": {
			use: reads, valued: "-F -v -f", script: "-", unless: "-f -i -l -E -o -p -d --file --include --load --exec",
		},
		"jq":       {use: reads, script: "-", wide: "-f -L --from-file"},
		"tree":     {use: lists, valued: "-L -I -P", unless: "-o -R", wide: "-l"},
		"date":     {noPaths: true, valued: "-d --date", unless: "-s --set", wide: "-f --file"},
		"hostname": {noPaths: true, unless: "-F -b", most: -1},
		"printf":   {noPaths: true, unless: "-v"},
		"command":  {noPaths: true},
		"test":     {use: lists, wide: "-v"},
		"[":        {use: lists, wide: "-v"},
		"tokei":    {use: reads, wide: "*"},
		"cloc":     {use: reads, unless: "--out --report-file", wide: "*"},
		"gofmt":    {use: reads, unless: "-w", wide: "-d"},
	}
	all["egrep"], all["fgrep"] = all["grep"], all["grep"]
	const fileReaders = "cat nl tac rev od hexdump strings cmp comm fold expand md5sum sha1sum sha256sum shasum cksum"
	for name := range strings.FieldsSeq(fileReaders) {
		all[name] = reader{use: reads}
	}
	for name := range strings.FieldsSeq("ls stat du realpath readlink") {
		all[name] = reader{use: lists, wide: "-L"}
	}
	const pathless = "echo pwd true false : exit break continue which type whoami id uname nproc arch uptime free df " +
		"basename dirname seq tr expr"
	for name := range strings.FieldsSeq(pathless) {
		all[name] = reader{noPaths: true}
	}
	return all
}()

// queries are programs that only read when their words begin so.
var queries = []string{
	"go version", "go env", "go list", "go doc", "go help", "go mod graph", "go mod why",
	"npm ls", "npm list", "pip list", "pip show", "pip freeze", "pip3 list", "pip3 show", "pip3 freeze",
}

// versioned are the programs that are known only to print their version when they are given --version.
const versioned = "go node npm pnpm yarn python python3 pip pip3 ruby cargo rustc gcc g++ cc clang make cmake " +
	"java javac mvn dotnet php perl deno bun tsc docker uv bash"

// reader judges a program that is on the list, and reports whether it is.
func (r *run) reader() bool {
	spec, listed := readers[r.name]
	args := parse(r.words, spec.valued)
	switch {
	case !listed:
		return r.query()
	case r.name == "sed" && args.has("-i -I --in-place"):
		return false
	case args.has(spec.unless) || spec.most != 0 && len(args.operands) > max(spec.most, 0):
		r.markDisguised()
		r.paths(slices.Concat(args.operands, args.values), mentions)
		return true
	}
	r.markReadOnly()
	files, scripts := args.operands, args.values
	if spec.script != "" && !args.has(spec.script) && len(files) > 0 {
		files, scripts = files[1:], files[:1]
	}
	if r.name == "sed" || r.name == "awk" {
		r.script(scripts)
	}
	if spec.noPaths {
		r.part.Wide = args.has(spec.wide) || args.unknown && spec.unless != ""
		return true
	}
	filters := r.name == "rg" && r.piped && len(files) == 0 && !args.has("--files")
	r.part.Wide = r.part.Wide || spec.wide == "*" && !filters || args.has(spec.wide) || args.unknown
	if args.has(spec.loads) || spec.valued == "" {
		r.paths(args.values, reads)
	}
	r.paths(files, spec.use)
	return true
}

var (
	// sedPlain matches the scripts that only pick lines or substitute, and so can do nothing else.
	sedPlain = regexp.MustCompile(`^(([0-9$]+|/[^/\\\[]*/|,)*` +
		`(!?[pdq=]|s/([^/\\\[]|\\.|\[[^]/\[]+\])*/([^/\\]|\\.)*/[gpI0-9]*)[; ]*)*$`)
	sedActs = regexp.MustCompile(`(^|[;{}\n0-9$,!]|/[gpiI0-9]*)\s*[wWe](\s|$)`)
	awkActs = regexp.MustCompile(`\bsystem *\(|\bgetline\b|printf?\b([^;}"]|"[^"]*")*[>|]`)
	awkWide = regexp.MustCompile(`system|getline|ARGV|ENVIRON|[@>|\\]`)
)

// script looks in a sed or awk script for what writes a file or runs a program.
// One that may do more than it seems to is left to the sandbox.
func (r *run) script(scripts []word) {
	for _, s := range scripts {
		if r.name == "sed" && sedActs.MatchString(s.text) || r.name == "awk" && awkActs.MatchString(s.text) {
			r.markDisguised()
		}
		if r.name == "sed" && !sedPlain.MatchString(s.text) || r.name == "awk" && awkWide.MatchString(s.text) {
			r.part.Wide = true
		}
	}
}

// query recognises a toolchain that is only asked something, and the builtins that touch only the shell.
func (r *run) query() bool {
	line := strings.Join(r.part.Words, " ") + " "
	args := parse(r.words, "")
	switch {
	case r.asksVersion(line):
		r.part.Prefix = 2
	case r.name == "set" && len(r.words) > 0 && !args.unknown && setsOnlyErrorOptions(line):
	case r.name == "read" && !slices.ContainsFunc(args.operands, isRiskyVariable):
	default:
		i := slices.IndexFunc(queries, func(q string) bool { return strings.HasPrefix(line, q+" ") })
		if i < 0 || slices.ContainsFunc(r.words, makesQueryAct) {
			return false
		}
		r.part.Prefix = strings.Count(queries[i], " ") + 1
		r.part.Wide = true
	}
	r.markReadOnly()
	return true
}

func (r *run) asksVersion(line string) bool {
	if len(r.words) != 1 || !among(r.name, versioned) {
		return false
	}
	const shortForms = "node-v npm-v python-V python3-V java-version"
	return r.words[0].text == "--version" || among(strings.ReplaceAll(line, " ", ""), shortForms)
}

// setsOnlyErrorOptions recognises "set -euxo pipefail" and its parts.
func setsOnlyErrorOptions(line string) bool {
	options := strings.ReplaceAll(line[len("set"):], "pipefail", "")
	return strings.Trim(options, " -+euxo") == ""
}

// isRiskyVariable reports whether a name that is given to "read" could change which programs run.
func isRiskyVariable(w word) bool {
	return !harmless(w.String()) || strings.ContainsAny(w.String(), "?[")
}

// makesQueryAct recognises the flags with which a query writes, runs a program or serves, as "go env -w" does.
func makesQueryAct(w word) bool {
	flag, _, _ := strings.Cut(w.text, "=")
	return among(strings.TrimLeft(flag, "-"), "w u toolexec mod http")
}
