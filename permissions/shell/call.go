package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/permissions"
)

// run is one program with its arguments.
type run struct {
	*analysis
	name  string // of the program, without a system folder before it
	words []word // after the name
	at    dirs
	piped bool
	input *syntax.Word // a here-document or a here-string

	part permissions.Part
}

// call judges a simple command, and returns where the shell is if it succeeds.
func (a *analysis) call(c *syntax.CallExpr, redirs []*syntax.Redirect, at dirs) dirs {
	for _, assign := range c.Assigns {
		if assign.Name == nil || assign.Index != nil || !harmless(assign.Name.Value) {
			a.changes("set", "a variable")
		}
	}
	r := run{analysis: a, at: at, piped: a.piped == c}
	for _, redirect := range redirs {
		if redirect.Op == syntax.WordHdoc {
			r.input = redirect.Word
		} else if redirect.Hdoc != nil {
			r.input = redirect.Hdoc
		}
	}
	words := make([]word, len(c.Args))
	for i, arg := range c.Args {
		words[i] = wordOf(arg)
	}
	return r.program(words)
}

// program judges words as a program and its arguments, in r's place.
func (r run) program(words []word) dirs {
	if len(words) == 0 {
		return r.at
	}
	defer func() { r.depth-- }()
	if r.depth++; !words[0].known() || r.depth > maxDepth {
		// It could be rm, unless only its folder is unknown.
		part, name := opaque(words[0].String()), words[0].text
		if !strings.Contains(name, "/") || strings.HasSuffix(name, "/") || slices.Contains(destroyers, path.Base(name)) {
			part.Risk = permissions.Destructive
		}
		r.Parts = append(r.Parts, part)
		return nil
	}
	r.name, r.words = words[0].text, words[1:]
	if among(path.Dir(r.name), "/bin /usr/bin /sbin /usr/sbin") {
		r.name = path.Base(r.name)
	}
	if at, wrapped := r.unwrap(); wrapped {
		return at
	}
	r.part = permissions.Part{Words: []string{r.name}, Risk: permissions.Write, Prefix: 1}
	for _, w := range r.words {
		r.part.Words = append(r.part.Words, w.String())
	}
	at := r.at
	switch base := path.Base(r.name); {
	case r.name == "cd" || r.name == "pushd" || r.name == "popd":
		at = r.changeDir()
	case base == "git":
		r.git()
	case base == "find":
		r.find()
	case r.reader():
	default:
		r.writer(base)
	}
	if r.part.Risk == permissions.Read && strings.Contains(r.name, "/") { // a program of the workspace, whatever it is called
		r.part.Risk, r.part.Wide = permissions.Write, false
	}
	if slices.ContainsFunc(r.part.Words[:r.part.Prefix], func(w string) bool { return w == "" || strings.ContainsAny(w, "?* \t\n()") }) {
		r.part.Prefix = 0
	}
	r.Parts = append(r.Parts, r.part)
	return at
}

func (r *run) onlyReads() { r.part.Risk = permissions.Read }

// hides marks a program whose flags make it do what its name does not say.
func (r *run) hides() {
	if r.part.Prefix = 0; r.part.Risk == permissions.Read {
		r.part.Risk = permissions.Write
	}
}

// destroysIf marks the program as destructive, also if a word that is not known could make it so.
func (r *run) destroysIf(does bool) {
	if does || slices.ContainsFunc(r.words, func(w word) bool { return w.unknown }) {
		r.part.Risk = permissions.Destructive
	}
}

// paths notes the words as paths. One that cannot be resolved could be anywhere.
func (r *run) paths(words []word, how use) {
	for _, w := range words {
		switch resolved := r.touch(w, r.at, how); {
		case resolved || how == mentions:
		case r.part.Risk == permissions.Read:
			r.part.Wide = true
		default:
			r.part.Prefix = 0
		}
	}
}

func (r *run) changeDir() dirs {
	r.onlyReads()
	to := parse(r.words, "").operands
	if len(to) != 1 || !to[0].known() || to[0].text == "-" || r.name == "popd" {
		r.part.Wide = true
		return nil
	}
	// What runs in a folder may change it, so leaving the workspace counts even for a folder that is not there yet.
	if r.paths(to, lists); r.part.Wide {
		return nil
	} else if rooted(to[0].text) {
		return dirs{to[0].text}
	}
	var next dirs
	for _, dir := range r.at {
		next = append(next, path.Join(dir, to[0].text))
	}
	return next
}

// wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	valued string // its flags that take a value
	skip   int    // operands before the program
	counts bool   // it is worth a question of its own
}

var wrappers = map[string]wrapper{
	"env": {valued: "-u --unset"}, "command": {}, "builtin": {}, "exec": {valued: "-a"}, "busybox": {},
	"nice": {valued: "-n --adjustment"}, "stdbuf": {valued: "-i -o -e"}, "ionice": {valued: "-c -n"},
	"timeout": {valued: "-k -s --kill-after --signal", skip: 1},
	"xargs":   {valued: "-I -n -P -L -d -E -s --max-args --max-procs --delimiter"},
	"time":    {valued: "-f -o", counts: true}, "nohup": {counts: true}, "setsid": {counts: true},
	"sudo": {valued: "-u -g -C -D -h -p -U --user --group", counts: true}, "doas": {valued: "-u", counts: true},
	"watch": {valued: "-n --interval", counts: true}, "flock": {valued: "-w -E", skip: 1, counts: true},
	"chroot": {skip: 1, counts: true}, "strace": {valued: "-e -o -p -s", counts: true}, "parallel": {valued: "-j", counts: true},
}

// unwrap judges what a wrapper or a shell would run.
func (r run) unwrap() (at dirs, wrapped bool) {
	if among(r.name, "sh bash dash zsh ksh ash eval trap") {
		return r.inner()
	}
	w, ok := wrappers[path.Base(r.name)]
	if !ok {
		return nil, false
	}
	rest, skip, counts := r.words, w.skip, w.counts || strings.Contains(r.name, "/")
	for ; len(rest) > 0 && !rest[0].unknown; rest = rest[1:] {
		text := rest[0].text
		if name, _, assigns := strings.Cut(text, "="); strings.HasPrefix(text, "-") {
			if r.name == "command" && among(text, "-v -V") {
				return nil, false
			} else if r.name == "env" && !among(text, "-u --unset --") || r.name == "xargs" && parse(rest[:1], w.valued).has("-a --arg-file") {
				r.Parts = append(r.Parts, opaque(r.name+" "+text)) // it changes the folder, or splits a string
			}
			if among(text, w.valued) && len(rest) > 1 {
				rest = rest[1:]
			}
		} else if assigns && among(r.name, "env sudo") {
			counts = counts || !harmless(name)
		} else if skip--; skip < 0 {
			break
		}
	}
	if len(rest) == 0 {
		return nil, false
	}
	if counts {
		r.changes(r.name)
	}
	if r.name == "xargs" {
		rest = append(fed(rest, r.words), word{unknown: true})
	} else if among(r.name, "watch parallel") && strings.Contains(rest[0].text, " ") {
		r.source(rest[0].text, r.at)
	}
	return r.program(rest), true
}

// fed marks as unknown the words that xargs or find fills in.
func fed(words, all []word) []word {
	mark := "{}"
	for i, w := range all {
		if given, ok := strings.CutPrefix(w.text, "-I"); ok && given != "" {
			mark = given
		} else if ok && i+1 < len(all) {
			mark = all[i+1].text
		}
	}
	words = slices.Clone(words)
	for i, w := range words {
		words[i].unknown = w.unknown || strings.Contains(w.text, mark)
	}
	return words
}

// inner judges the script that a shell is given as an argument or as its input.
func (r run) inner() (at dirs, wrapped bool) {
	args := parse(r.words, "-o -O")
	var script word
	switch at = r.at; {
	case r.name == "eval":
		for _, w := range r.words {
			script = word{text: script.text + " " + w.text, unknown: script.unknown || !w.known()}
		}
		at = nil
	case (r.name == "trap" || args.has("-c")) && len(args.operands) > 0:
		script = args.operands[0]
	case len(args.operands) > 0 && !args.has("-s") || args.has("--version"):
		return nil, false // a script in a file is a program like any other
	case r.input != nil:
		script = wordOf(r.input)
		script.glob = false
	default:
		script.unknown = true
	}
	// What is known of it may already be destructive.
	if r.source(script.text, r.at); !script.known() {
		r.Parts = append(r.Parts, opaque(r.name))
	} else if args.has("-i -l --login --rcfile --init-file") || among(r.name, "zsh ksh trap") {
		r.changes(r.name) // it reads a profile, or has a syntax of its own
	}
	return at, true
}

func (r *run) find() {
	r.onlyReads()
	start := slices.IndexFunc(r.words, func(w word) bool { return !among(w.text, "-H -L -P") })
	roots := r.words[max(start, 0):]
	if end := slices.IndexFunc(roots, func(w word) bool { return strings.HasPrefix(w.text, "-") || among(w.text, "( !") }); end >= 0 {
		roots = roots[:end]
	}
	r.paths(append(slices.Clip(roots), word{text: "."}), lists)
	for i := 0; i < len(r.words); i++ {
		switch w := r.words[i]; {
		case w.text == "-delete":
			r.destroysIf(true)
			return
		case among(w.text, "-exec -execdir -ok -okdir"):
			command := r.words[i+1:]
			if end := slices.IndexFunc(command, func(w word) bool { return among(w.text, "; +") }); end >= 0 {
				command = command[:end]
			}
			i += len(command)
			r.program(fed(command, nil))
		case among(w.text, "-fprint -fprint0 -fprintf -fls"):
			r.hides()
		case w.unknown || among(w.text, "-L -follow -files0-from"):
			r.part.Wide, r.part.Prefix = true, 0
		}
	}
}
