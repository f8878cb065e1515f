package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/shell"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	commandTimeout    = 2 * time.Minute
	maxCommandSeconds = 3600
	maxCommand        = 100 << 10 // bytes; Linux takes no argument over 128 KiB
)

type commandArgs struct {
	Command    string `json:"command"`
	Workdir    string `json:"workdir,omitempty"`
	Timeout    int    `json:"timeout_seconds,omitempty" jsonschema:"120 by default"`
	Background bool   `json:"background,omitempty" jsonschema:"Leave it running, as for a server or a watcher"`
	Outside    bool   `json:"outside_sandbox,omitempty" jsonschema:"Only after the sandbox blocked it; asks the user"`
}

func runCommand() *tool.Tool {
	histories := &gitHistories{}
	return tool.New(tool.Spec{
		Name:     "run_command",
		Title:    "Run a command",
		Kind:     event.KindExecute,
		Risk:     permissions.Write,
		Timeout:  commandTimeout,
		Dialect:  commandDialect,
		Redirect: patchInCommand,
		Description: "Run a shell command in the workspace, with no input. What it starts ends with it. " +
			"Prefer the other tools for files.",
	}, func(ctx context.Context, w *tool.Workspace, args commandArgs) (tool.Plan, error) {
		switch {
		case strings.TrimSpace(args.Command) == "":
			return tool.Plan{}, errors.New("command is empty; say what to run")
		case len(args.Command) > maxCommand || strings.ContainsRune(args.Command, 0):
			return tool.Plan{}, fmt.Errorf("command must be under %d KiB and hold no NUL; write a script and run that",
				maxCommand>>10)
		case args.Timeout < 0 || args.Timeout > maxCommandSeconds:
			return tool.Plan{}, fmt.Errorf("timeout_seconds must be from 1 to %d", maxCommandSeconds)
		}
		if args.Background {
			if err := checkRoomForJob(w); err != nil {
				return tool.Plan{}, err
			}
		}
		if err := checkNoPatch(args.Command); err != nil {
			return tool.Plan{}, err
		}
		dir, err := resolveWorkdir(w, args.Workdir)
		if err != nil {
			return tool.Plan{}, err
		}
		return analyzeCommand(w, args, dir).plan(ctx, histories), nil
	})
}

// resolveWorkdir finds the folder that a command starts in. No name is the workspace.
func resolveWorkdir(w *tool.Workspace, name string) (jail.Place, error) {
	dir, err := w.Jail.Resolve(name)
	if err != nil || dir.Folder {
		return dir, err
	}
	if _, exists := w.Jail.Look(name); exists {
		return dir, fmt.Errorf("workdir %s is not a folder; give the folder that it is in", dir.Short)
	}
	return dir, fmt.Errorf("workdir %w", errMissing(dir))
}

var plainFolderName = regexp.MustCompile(`^[\pL\pN_./-]+$`)

// commandTitle ends with the command, since front ends draw what comes before it as the prompt.
func commandTitle(command string, dir jail.Place) string {
	switch {
	case dir.Short == ".":
		return command
	case plainFolderName.MatchString(dir.Short):
		return "(in " + dir.Short + ") " + command
	}
	return "(in " + markdown.Code(dir.Short) + ") " + command
}

// command is a call of run_command, with what its line is known to do.
type command struct {
	w      *tool.Workspace
	args   commandArgs
	dir    jail.Place
	script shell.Script
	// The environment if it runs unasked, and the names of the secret variables that this lacks.
	unapproved, withheld []string
}

func analyzeCommand(w *tool.Workspace, args commandArgs, dir jail.Place) *command {
	c := &command{w: w, args: args, dir: dir, script: shell.AnalyzeIn(dir.Shown, args.Command, w.Jail.Look)}
	c.unapproved, c.withheld = w.Unapproved()
	// On Windows it is bash that sets HOME, if nothing else has.
	variables := slices.Concat([]string{"HOME=" + w.Jail.Home()}, c.unapproved, []string{"PWD=" + dir.Shown})
	c.script.Expand(args.Command, variables, c.withheld, w.Jail.Look)
	if args.Background { // no checkpoint waits for its end
		c.script.Loss.Elsewhere = "what a command does in the background"
	}
	return c
}

// plan has both ways to run the command, and the gate picks one.
func (c *command) plan(ctx context.Context, histories *gitHistories) tool.Plan {
	plan := tool.Plan{Run: c.runApproved, Loss: c.script.Loss, Timeout: time.Duration(c.args.Timeout) * time.Second}
	plan.Confined = func(access permissions.Risk) tool.RunFunc {
		return func(ctx context.Context, show func(string)) (tool.Result, error) {
			return c.runConfined(ctx, access, show)
		}
	}
	plan.Action = event.Action{Action: c.gateAction(ctx, histories), Title: commandTitle(c.args.Command, c.dir)}
	if c.dir.Short != "." {
		plan.Action.Workdir = c.dir.Shown
	}
	if c.args.Background {
		plan.Timeout = commandTimeout // for the start alone, even if the user has set a shorter one for commands
		plan.Action.Detail = "It will keep running in the background, until it is stopped or the session is closed."
	}
	noteOthersInCommand(ctx, c.w, c.dir, &plan.Action)
	return plan
}

// gateAction adds to the analysis of the line what only git and the sandbox can say.
func (c *command) gateAction(ctx context.Context, histories *gitHistories) permissions.Action {
	script := c.script
	action := permissions.Action{Risk: script.Risk, Paths: script.Paths, Command: c.args.Command, Parts: script.Parts}
	if c.dir.Short != "." { // the gate sees it as it would see a cd
		workdir := c.dir.Path
		workdir.OnlyRead = true
		action.Paths = append(action.Paths, workdir)
	}
	if child.UsesPowerShell(c.unapproved) { // what was read as bash may still deny the command, but cannot vouch for it
		opaque := permissions.Part{Words: []string{"powershell"}, Risk: permissions.Write, Opaque: true}
		action.Parts = append(action.Parts, opaque)
	}
	exposeGit(ctx, c.w, histories, script.Git, &action)
	markNewUpstreams(ctx, c.w, c.dir, action.Parts)
	if action.Risk == permissions.Read && readsOtherRepos(ctx, c.w, c.dir, script.GitHub...) {
		action.Risk = permissions.Write // so that only auto mode runs it unasked
	}
	mayRunUnasked := script.Risk != permissions.Destructive || script.Loss.Certain()
	if c.w.Sandbox != nil && !c.args.Outside && mayRunUnasked {
		action.Sandbox = c.w.Sandbox.Cover(script.Parts)
	}
	return action
}
