package shell

import (
	"path"
	"path/filepath"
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
	end   int          // the offset of its end in the whole command; 0 if it is in a script of its own

	part permissions.Part
}

// call judges a simple command, and returns where the shell is if it succeeds.
func (a *analysis) call(c *syntax.CallExpr, redirs []*syntax.Redirect, at dirs) dirs {
	for _, assign := range c.Assigns {
		if assign.Name == nil || assign.Index != nil || !harmless(assign.Name.Value) ||
			len(c.Args) > 0 && !harmlessToExport(assign.Name.Value) {
			a.addWrite("set", "a variable")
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
	if len(words) > 0 && words[0].unknown {
		if program, ok := a.constants[variableOf(c.Args[0])]; ok {
			a.Parts = append(a.Parts, opaque("?")) // so that no rule rests on the variable's value
			words[0] = program
		}
	}
	if len(words) > 0 && words[0].text == "git" && a.depth == 1 && a.exactOffsets {
		r.end = int(c.End().Offset())
	}
	return r.program(words)
}

// program judges words as a program and its arguments, in r's place.
func (r run) program(words []word) dirs {
	if len(words) == 0 {
		return r.at
	}
	r.depth++
	defer func() { r.depth-- }()
	if !words[0].known() || r.depth > maxDepth {
		// It could be rm, unless only its folder is unknown.
		part, name := opaque(words[0].String()), permissions.ProgramName(words[0].text)
		if !strings.Contains(name, "/") || strings.HasSuffix(name, "/") || slices.Contains(destroyers, path.Base(name)) {
			part.Risk = permissions.Destructive
			r.Loss.Unnamed = true
		}
		r.Parts = append(r.Parts, part)
		return nil
	}
	r.name, r.words = permissions.ProgramName(words[0].text), words[1:]
	if among(path.Dir(r.name), "/bin /usr/bin /sbin /usr/sbin") {
		r.name = path.Base(r.name)
	}
	if at, wrapped := r.unwrap(); wrapped {
		return at
	}
	r.part = permissions.Part{Words: []string{r.name}, Risk: permissions.Write, Prefix: 1}
	r.part.Indirect = r.depth > unwrappedDepth
	r.part.Opaque = r.reachesForeignShell(words[0].text)
	for _, w := range r.words {
		r.part.Words = append(r.part.Words, w.String())
	}
	at := r.at
	switch base := permissions.FoldName(path.Base(r.name)); { // on macOS, RM runs rm
	case among(r.name, dirChangers):
		at = r.changeDir()
	case base == "git":
		r.git()
	case base == "gh":
		r.gh(words[0].text == "gh")
	case base == "find":
		r.find()
	case r.reader(): // which has judged it, if it is a known reader
	default:
		r.writer(base)
		r.judgeScratch()
	}
	// A name with a slash may be a program of the workspace, whatever it is called. One in another case may be any.
	if r.part.Risk == permissions.Read && (strings.Contains(r.name, "/") || r.name != permissions.FoldName(r.name)) {
		r.part.Risk = permissions.Write
		r.part.Wide = false
	}
	unfitForRule := func(w string) bool { return w == "" || strings.ContainsAny(w, "?* \t\n()") }
	if slices.ContainsFunc(r.part.Words[:r.part.Prefix], unfitForRule) {
		r.part.Prefix = 0
	}
	if r.part.Risk == permissions.Destructive {
		r.noteLoss()
	}
	r.Parts = append(r.Parts, r.part)
	return at
}

func (r *run) markReadOnly() { r.part.Risk = permissions.Read }

// markDisguised marks a program whose flags make it do what its name does not say.
// It is then no mere read, and no rule for a prefix is offered for it.
func (r *run) markDisguised() {
	r.part.Prefix = 0
	if r.part.Risk == permissions.Read {
		r.part.Risk = permissions.Write
	}
}

// destroysIf marks the program as destructive, also if a word that is not known could make it so.
func (r *run) destroysIf(does bool) {
	if does || hasUnknown(r.words) {
		r.part.Risk = permissions.Destructive
	}
}

// paths notes the words as paths. One that cannot be resolved could be anywhere.
func (r *run) paths(words []word, how use) {
	for _, w := range words {
		resolved := r.touch(w, r.at, how)
		switch {
		case resolved || how == mentions:
		case r.part.Risk == permissions.Read:
			r.part.Wide = true
		default:
			r.part.Prefix = 0
		}
	}
}

// inWorkspace reports whether a path is sure to be in the workspace.
func (r *run) inWorkspace(w word) bool {
	places := r.at.startsOf(w.text)
	isOutside := func(dir string) bool {
		path, _ := r.look(join(dir, w.text))
		return path.Zone != permissions.Workspace
	}
	return w.known() && !climbs(w.text) && places != nil && !slices.ContainsFunc(places, isOutside)
}

const dirChangers = "cd pushd popd"

// hasChangedDir reports whether a part so far changes the shell's folder.
func (a *analysis) hasChangedDir() bool {
	return slices.ContainsFunc(a.Parts, func(p permissions.Part) bool { return among(p.Words[0], dirChangers) })
}

func (r *run) changeDir() dirs {
	r.markReadOnly()
	to := parse(r.words, "").operands
	if len(to) != 1 || !to[0].known() || to[0].text == "-" || r.name == "popd" {
		r.part.Wide = true
		return nil
	}
	// What runs in a folder may change it, so leaving the workspace counts even for a folder that is not there yet.
	r.paths(to, lists)
	if r.part.Wide {
		return nil
	}
	if rooted(to[0].text) {
		return dirs{filepath.ToSlash(to[0].text)}
	}
	var next dirs
	for _, dir := range r.at {
		next = append(next, clean(join(dir, to[0].text)))
	}
	return next
}
