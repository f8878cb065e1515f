package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// This file has the programs that run other programs.

// wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	valued string // its flags that take a value
	skip   int    // operands before the program
	counts bool   // it is worth a question of its own
}

var wrappers = map[string]wrapper{
	"env":      {valued: "-u --unset -C --chdir"},
	"command":  {},
	"builtin":  {},
	"exec":     {valued: "-a"},
	"busybox":  {},
	"nice":     {valued: "-n --adjustment"},
	"stdbuf":   {valued: "-i -o -e"},
	"ionice":   {valued: "-c -n"},
	"timeout":  {valued: "-k -s --kill-after --signal", skip: 1},
	"xargs":    {valued: "-I -n -P -L -d -E -s --max-args --max-procs --delimiter"},
	"time":     {valued: "-f -o", counts: true},
	"nohup":    {counts: true},
	"setsid":   {counts: true},
	"sudo":     {valued: "-u -g -C -D -h -p -U --user --group", counts: true},
	"doas":     {valued: "-u", counts: true},
	"watch":    {valued: "-n --interval", counts: true},
	"flock":    {valued: "-w -E", skip: 1, counts: true},
	"chroot":   {skip: 1, counts: true},
	"strace":   {valued: "-e -o -p -s", counts: true},
	"parallel": {valued: "-j", counts: true},
}

// unwrap judges what a wrapper or a shell would run.
func (r run) unwrap() (at dirs, wrapped bool) {
	folded := permissions.FoldName(r.name)
	isShell := among(folded, "sh bash dash zsh ksh ash eval trap")
	w, isWrapper := wrappers[path.Base(folded)]
	if !isShell && !isWrapper {
		return nil, false
	}
	if path.Base(folded) != path.Base(r.name) { // on macOS ENV runs env, and elsewhere it may be any program
		r.addWrite(r.name)
		r.name = folded
	}
	if isShell {
		return r.inner()
	}
	rest := r.words
	skip := w.skip
	counts := w.counts || strings.Contains(r.name, "/")
	for ; len(rest) > 0 && !rest[0].unknown; rest = rest[1:] {
		text := rest[0].text
		name, _, assigns := strings.Cut(text, "=")
		if strings.HasPrefix(text, "-") {
			if r.name == "command" && among(text, "-v -V") {
				return nil, false
			}
			envActs := r.name == "env" && !among(text, "-u --unset --")
			if envActs || r.name == "xargs" && parse(rest[:1], w.valued).has("-a --arg-file") {
				r.Parts = append(r.Parts, opaque(r.name+" "+text)) // it changes the folder, or splits a string
			}
			if among(text, w.valued) && len(rest) > 1 {
				rest = rest[1:]
			}
			continue
		}
		if assigns && among(r.name, "env sudo") {
			counts = counts || !harmlessToExport(name)
			continue
		}
		if skip == 0 {
			break // this word is the program
		}
		skip--
	}
	if len(rest) == 0 {
		return nil, false
	}
	if counts {
		r.addWrite(r.name)
	}
	if r.name == "xargs" {
		rest = append(markFilledIn(rest, r.words), word{unknown: true})
	} else if among(r.name, "watch parallel") && strings.Contains(rest[0].text, " ") {
		r.source(rest[0].text, r.at)
	}
	return r.program(rest), true
}

// markFilledIn marks as unknown the words that xargs or find fills in.
func markFilledIn(words, all []word) []word {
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
	at = r.at
	switch {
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
	r.source(script.text, r.at)
	if !script.known() {
		r.Parts = append(r.Parts, opaque(r.name))
	} else if args.has("-i -l --login --rcfile --init-file") || among(r.name, "zsh ksh trap") {
		r.addWrite(r.name) // it reads a profile, or has a syntax of its own
	}
	return at, true
}

func (r *run) find() {
	r.markReadOnly()
	start := slices.IndexFunc(r.words, func(w word) bool { return !among(w.text, "-H -L -P") })
	roots := r.words[max(start, 0):]
	beginsExpression := func(w word) bool { return strings.HasPrefix(w.text, "-") || among(w.text, "( !") }
	if end := slices.IndexFunc(roots, beginsExpression); end >= 0 {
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
			r.program(markFilledIn(command, nil))
		case among(w.text, "-fprint -fprint0 -fprintf -fls"):
			r.markDisguised()
		case w.unknown || among(w.text, "-L -follow -files0-from"):
			r.part.Wide = true
			r.part.Prefix = 0
		}
	}
}
