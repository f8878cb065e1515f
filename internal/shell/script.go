// Package shell says what a line of shell would run and touch. It errs on the
// side of caution: what it cannot resolve it marks so, and no rule then allows it.
// Of tenon it imports only permissions.
package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/permissions"
)

const (
	maxDepth = 8   // of shells and wrappers within each other
	maxParts = 500 // programs in one command
)

// forCR stands in for a CR, which is a letter like any other to a shell. The parser takes it for
// a space or a part of a line end, and so would see a comment or one line where a shell sees a command.
const forCR = "\ue00d"

// Script is what a command does.
type Script struct {
	Risk  permissions.Risk
	Parts []permissions.Part
	Paths []permissions.Path
	// Git has the runs of git that could show or store files which Paths does not name.
	Git []GitCall
	// GitHub has the runs of gh that only read, as far as their words are known.
	GitHub []GitHubRead
	// Argv is set for a plain command, which needs no shell.
	Argv []string
	// Loss is what its destructive parts destroy.
	Loss Loss
}

// Look classifies a path, which is absolute, relative to the workspace, or begins with "~/".
type Look func(name string) (path permissions.Path, exists bool)

// AnalyzeIn reads a command that starts in dir, which is spelled as for Look.
func AnalyzeIn(dir, line string, look Look) Script {
	a := &analysis{look: look, exactOffsets: !strings.Contains(line, "\r")}
	file := a.source(line, dirs{filepath.ToSlash(dir)})
	if len(a.Parts) == 0 || len(a.Parts) > maxParts {
		// One opaque part stands for them all, but a destructive one must still be seen.
		a.Parts = slices.DeleteFunc(a.Parts, func(p permissions.Part) bool { return p.Risk != permissions.Destructive })
		a.Parts = append(a.Parts, opaque(line))
	}
	a.Risk = permissions.Read
	for _, part := range a.Parts {
		if part.Risk != permissions.Read && a.Risk != permissions.Destructive {
			a.Risk = part.Risk
		}
	}
	a.widenGitCalls(line)
	if onWindows {
		a.Loss.Unnamed = true // a file has more spellings there than Loss compares
	} else {
		a.Argv = plain(file) // on Windows only bash finds its own programs, and translates its own paths
	}
	return a.Script
}

type analysis struct {
	Script
	look  Look
	depth int
	piped syntax.Command // the one that the last pipe leads to

	constants map[string]word // see findConstants

	exactOffsets bool // the parser sees the command as it was given
	movesRefs    bool // some git command in it may change what HEAD, a branch or a setting is
	unordered    bool // from here on, parts may not run once each, in the order in which they are written
}

func opaque(text string) permissions.Part {
	return permissions.Part{Words: []string{text[:min(len(text), 80)]}, Risk: permissions.Write, Opaque: true}
}

// addWideRead adds a piece of syntax that only reads, as far as can be told.
func (a *analysis) addWideRead(what string) {
	a.Parts = append(a.Parts, permissions.Part{Words: []string{what}, Risk: permissions.Read, Wide: true})
}

// addWrite adds something that writes, and that no rule for a prefix can name.
func (a *analysis) addWrite(words ...string) {
	a.Parts = append(a.Parts, permissions.Part{Words: words, Risk: permissions.Write})
}

func (a *analysis) source(text string, at dirs) *syntax.File {
	a.depth++
	defer func() { a.depth-- }()
	if a.depth > maxDepth {
		a.Parts = append(a.Parts, opaque(text))
		return nil
	}
	// A shell runs the statements before one that it cannot parse, so those count.
	// The parser may yield again after it was told to stop, at which a range loop would panic.
	file, broken := &syntax.File{}, false
	stmts := syntax.NewParser().StmtsSeq(strings.NewReader(strings.ReplaceAll(text, "\r", forCR)))
	stmts(func(stmt *syntax.Stmt, err error) bool {
		if broken || err != nil {
			broken = true
			return false
		}
		file.Stmts = append(file.Stmts, stmt)
		return true
	})
	outer := a.constants
	a.constants = findConstants(file, text)
	a.list(file.Stmts, at)
	a.constants = outer
	if broken {
		a.Parts = append(a.Parts, opaque(text))
		return nil
	}
	return file
}

func (a *analysis) list(stmts []*syntax.Stmt, at dirs) (ok, either dirs) {
	ok, either = at, at
	for _, stmt := range stmts {
		ok, either = a.statement(stmt, either)
	}
	return ok, either
}

// statement returns where the shell may be if the statement succeeds, and in any case.
func (a *analysis) statement(s *syntax.Stmt, at dirs) (ok, either dirs) {
	a.unordered = a.unordered || !runsInOrder(s)
	for _, r := range s.Redirs {
		a.redirection(r, at)
	}
	ok, either = at, at
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		a.expansions(c, at)
		ok = a.call(c, s.Redirs, at)
		either = at.union(ok)
	case *syntax.BinaryCmd:
		left, leftEither := a.statement(c.X, at)
		switch c.Op {
		case syntax.AndStmt:
			ok, either = a.statement(c.Y, left)
			either = either.union(leftEither)
		case syntax.OrStmt:
			ok, either = a.statement(c.Y, leftEither)
			ok = ok.union(left)
		default:
			a.piped = c.Y.Cmd
			a.statement(c.Y, at)
		}
	case *syntax.Subshell:
		a.list(c.Stmts, at)
	case *syntax.Block:
		ok, either = a.list(c.Stmts, at)
	default:
		ok = a.compound(c, at)
		either = ok
	}
	if s.Negated || s.Background {
		ok = either
	}
	return ok, either
}

// compound takes the statements of a loop, a condition or a function in no order.
func (a *analysis) compound(c syntax.Command, at dirs) dirs {
	switch c := c.(type) {
	case *syntax.FuncDecl: // which could take the name of a program that is allowed
		a.addWrite("function")
	case *syntax.DeclClause:
		for _, assign := range c.Args {
			if assign.Name == nil || !harmlessToExport(assign.Name.Value) {
				a.addWrite(c.Variant.Value)
			}
		}
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); !ok {
			a.addWideRead("for")
		} else if !harmless(loop.Name.Value) {
			a.addWrite("for", loop.Name.Value)
		}
	case *syntax.IfClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.TimeClause:
	default: // bash runs commands that it finds in the values of arithmetic
		a.addWideRead("((")
	}
	for node := range syntax.Preorder(c) {
		call, ok := node.(*syntax.CallExpr)
		if ok && len(call.Args) > 0 && among(wordOf(call.Args[0]).text, dirChangers) {
			at = nil // in no order, any statement may run after the change of folder
		}
	}
	a.expansions(c, at)
	return at
}

// expansions finds the statements within a node, such as those of substitutions.
func (a *analysis) expansions(root syntax.Node, at dirs) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			a.list(n.Stmts, at)
			return false
		case *syntax.Stmt:
			a.unordered = true // a process substitution runs beside the command
			a.statement(n, at)
			return false
		case *syntax.ArithmExp, *syntax.ExtGlob:
			a.addWideRead("$((")
		case *syntax.ParamExp:
			acting := []syntax.ParExpOperator{syntax.OtherParamOps, syntax.AssignUnset, syntax.AssignUnsetOrNull}
			if n.Excl || n.Index != nil || n.Slice != nil || n.Exp != nil && slices.Contains(acting, n.Exp.Op) {
				a.addWideRead("${")
			}
		}
		return true
	})
}

func (a *analysis) redirection(r *syntax.Redirect, at dirs) {
	a.expansions(r, at)
	target := wordOf(r.Word)
	toDescriptor := target.known() && strings.Trim(target.text, "0123456789-") == ""
	switch {
	case r.Op == syntax.Hdoc, r.Op == syntax.DashHdoc, r.Op == syntax.WordHdoc:
	case (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && toDescriptor, target.known() && isDevice(target.text):
	case strings.HasPrefix(target.text, "/dev/tcp/"), strings.HasPrefix(target.text, "/dev/udp/"):
		a.addWrite(r.Op.String(), target.text)
	case r.Op == syntax.RdrIn:
		if !a.touch(target, at, reads) {
			a.addWideRead("<")
		}
	default:
		resolved := a.touch(target, at, writes)
		words := []string{r.Op.String(), target.String()}
		a.Parts = append(a.Parts, permissions.Part{Words: words, Risk: permissions.Write, Opaque: !resolved})
	}
}

// plain returns the argv of a file that is one program with literal arguments.
func plain(file *syntax.File) (argv []string) {
	if file == nil || len(file.Stmts) != 1 {
		return nil
	}
	s := file.Stmts[0]
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || s.Negated || s.Background || s.Coprocess || len(s.Redirs)+len(call.Assigns) > 0 {
		return nil
	}
	for _, arg := range call.Args {
		w := wordOf(arg)
		if !w.known() || strings.Contains(w.text, "~") {
			return nil
		}
		argv = append(argv, w.text)
	}
	if among(argv[0], builtins) {
		return nil
	}
	return argv
}

// builtins are the commands that only a shell has, or has in its own way.
const builtins = ": . alias bg builtin cd command dirs echo eval exec exit false fg getopts hash help history jobs " +
	"kill popd printf pushd pwd read return set shift shopt source test [ times trap true type ulimit umask unalias " +
	"unset wait"
