package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/permissions"
)

// Expand adds what can be told of a command once its environment is known. A secret path
// counts as named also when it is spelled with a variable, as in "$HOME/.netrc". And if the
// command uses one of the secret variables, its reading parts show less than they read, so
// that a rule for some other part does not take them out of the sandbox.
func (s *Script) Expand(line string, env, secret []string, look Look) {
	e := &expansion{env: expand.ListEnviron(env...)}
	e.source(line, 0)
	for _, name := range e.paths {
		path, exists := look(name)
		path.OnlyRead = true
		if exists && path.Zone == permissions.Secret {
			s.addPath(path)
		}
	}
	usesSecret := slices.ContainsFunc(secret, func(name string) bool { return slices.Contains(e.names, name) })
	for i, part := range s.Parts {
		if part.Risk == permissions.Read && (usesSecret || len(secret) > 0 && readsEnvironment(part.Words)) {
			s.Parts[i].Wide = true
		}
	}
}

// findConstants finds the variables that a script sets to one literal word before it does anything else, and that
// it mentions again only to expand them, as in "BIN=build/app; $BIN --help".
func findConstants(file *syntax.File, text string) map[string]word {
	constants := map[string]word{}
	for _, stmt := range file.Stmts {
		first := stmt
		for {
			list, ok := first.Cmd.(*syntax.BinaryCmd)
			if !ok || list.Op != syntax.AndStmt {
				break
			}
			first = list.X
		}
		call, ok := first.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) > 0 || stmt.Background {
			break
		}
		for _, assign := range call.Assigns {
			if assign.Name == nil || assign.Value == nil || assign.Append || assign.Index != nil {
				continue
			}
			name, value := assign.Name.Value, wordOf(assign.Value)
			expansions := strings.Count(text, "$"+name) + strings.Count(text, "${"+name+"}")
			setOnce := strings.Count(text, name)-strings.Count(value.text, name) == expansions+1
			if setOnce && value.known() && value.text != "" && !strings.ContainsAny(value.text, " \t\n*?[") {
				constants[name] = value
			}
		}
		if first != stmt {
			break
		}
	}
	return constants
}

// variableOf names the variable that is all of a word, or is "".
func variableOf(w *syntax.Word) string {
	var printed strings.Builder
	_ = syntax.NewPrinter().Print(&printed, w) // a Builder takes all that it is given
	name, isExpansion := strings.CutPrefix(strings.Trim(printed.String(), `"`), "$")
	if !isExpansion {
		return ""
	}
	return strings.Trim(name, "{}")
}

// readsEnvironment recognises jq's "env" and "$ENV".
func readsEnvironment(words []string) bool {
	namesEnv := func(w string) bool { return strings.Contains(strings.ToLower(w), "env") }
	return words[0] == "jq" && slices.ContainsFunc(words, namesEnv)
}

// expansion gathers the variables that a command uses, and the absolute paths that it spells with them.
type expansion struct {
	env          expand.Environ
	names, paths []string
}

// namesOnly are programs that open no file which they are given.
const namesOnly = "echo printf test [ ls stat dirname basename realpath readlink"

func (e *expansion) source(text string, depth int) {
	if depth > maxDepth || !strings.Contains(text, "$") {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(text, "\r", forCR)), "")
	if err != nil {
		return // it is opaque, so no rule allows it
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ParamExp:
			if n.Param != nil {
				e.names = append(e.names, n.Param.Value)
			}
		case *syntax.Redirect:
			e.path(n.Word)
			if n.Op == syntax.WordHdoc || n.Hdoc != nil {
				e.script(n.Word, depth)
				e.script(n.Hdoc, depth)
			}
		case *syntax.CallExpr:
			for _, arg := range n.Args {
				if !among(n.Args[0].Lit(), namesOnly) {
					e.path(arg)
					e.script(arg, depth)
				}
			}
		}
		return true
	})
}

// script looks into a word that another shell may be given to run.
func (e *expansion) script(w *syntax.Word, depth int) {
	if w != nil {
		e.source(wordOf(w).text, depth+1)
	}
}

// path notes what a word comes to, if it holds only text and plain variables.
func (e *expansion) path(w *syntax.Word) {
	if w == nil || !wordOf(w).unknown {
		return
	}
	simple := true
	syntax.Walk(w, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			defaults := n.Exp == nil || n.Exp.Op == syntax.DefaultUnset || n.Exp.Op == syntax.DefaultUnsetOrNull
			simple = simple && defaults && n.Param != nil && !n.Excl && n.Index == nil && n.Slice == nil && n.Repl == nil
		default:
			simple = false
		}
		return simple
	})
	if !simple {
		return
	}
	if name, err := expand.Literal(&expand.Config{Env: e.env}, w); err == nil && rooted(name) && name[0] != '~' {
		e.paths = append(e.paths, name)
	}
}
