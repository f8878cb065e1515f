package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions"
)

// hooks has a check for each hook in force. None is run, since a hook may change anything.
func (e *exam) hooks() (checks []check) {
	for _, h := range e.project.Hooks {
		checks = append(checks, check{"hook", h.Name, func(ctx context.Context) []finding { return e.hook(ctx, h) }})
	}
	return checks
}

func (e *exam) hook(ctx context.Context, h settings.Hook) []finding {
	if _, err := e.HookSpecs(h); err != nil {
		return explained(err)
	}
	env, mend := e.HookEnviron(), "mend its command in "+h.File
	if child.UsesPowerShell(env) {
		return found(skipped, "a line for PowerShell is not looked into", "")
	}
	words, err := firstCommand(h.Command, env)
	if err != nil {
		return found(fault, "its command is not valid shell: "+err.Error(), mend)
	}
	if len(words) == 0 {
		return found(sound, "its command is valid shell", "")
	}
	// The shell is asked, since it knows its own builtins.
	const lookup = `case $1 in */*) test -f "$1" && test -x "$1" ;; *) command -v -- "$1" ;; esac`
	process, err := child.Start(child.Spec{Argv: append(child.Shell(lookup, env), "tenon", words[0]), Dir: e.dir, Env: env})
	if err != nil {
		return explained(err)
	}
	if code, _ := process.Wait(ctx); code != 0 {
		return found(fault, words[0]+" is not found, or is not executable", "install it, run chmod +x on it, or "+mend)
	}
	script := words[0]
	interpreters := []string{"sh", "bash", "python", "python3", "node", "ruby", "perl"}
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") && slices.Contains(interpreters, filepath.Base(script)) {
		script = words[1]
	} else if !strings.Contains(script, "/") {
		return found(sound, script+" is found", "")
	}
	if runtime.GOOS == "windows" && strings.HasPrefix(script, "/") { // which only bash can find
		return found(sound, words[0]+" is found", "")
	}
	if !filepath.IsAbs(script) {
		script = filepath.Join(e.dir, script)
	}
	if _, err := os.Stat(script); err != nil {
		return found(fault, "there is no script "+script, mend)
	}
	if ws, err := e.workspace(); err == nil {
		if path, _ := ws.Jail.Look(script); path.Zone == permissions.Workspace && !ws.Jail.IsGuarded(path.Name) {
			detail := fmt.Sprintf("in auto-edit the model can change %s unasked, and the hook runs it as you", script)
			return found(warning, detail, "move it to .tenon/hooks, where a change always asks")
		}
	}
	return found(sound, script+" is found", "")
}

// firstCommand is the words that a line begins with, if they can be known without running it.
func firstCommand(line string, env []string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return nil, nil
		case *syntax.CallExpr:
			// This gives no words if one of them needs a command's output.
			words, _ := expand.Fields(&expand.Config{Env: expand.ListEnviron(env...)}, node.Args...)
			return words, nil
		}
	}
	return nil, nil
}
