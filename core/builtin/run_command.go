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
	"github.com/tenon/tenon/permissions/sandbox"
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
		plan := planCommand(ctx, w, histories, args, dir)
		noteOthersInCommand(ctx, w, dir, &plan.Action)
		return plan, nil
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

// planCommand analyses a command for the gate, and prepares to run it inside the sandbox or outside.
func planCommand(
	ctx context.Context, w *tool.Workspace, histories *gitHistories, args commandArgs, dir jail.Place,
) tool.Plan {
	script := shell.AnalyzeIn(dir.Shown, args.Command, w.Jail.Look)
	unapproved, withheld := w.Unapproved()
	// On Windows it is bash that sets HOME, if nothing else has.
	variables := slices.Concat([]string{"HOME=" + w.Jail.Home()}, unapproved, []string{"PWD=" + dir.Shown})
	script.Expand(args.Command, variables, withheld, w.Jail.Look)
	action := permissions.Action{Risk: script.Risk, Paths: script.Paths, Command: args.Command, Parts: script.Parts}
	workdir := ""
	if dir.Short != "." { // the gate sees it as it would see a cd
		workdir = dir.Shown
		dir.OnlyRead = true
		action.Paths = append(action.Paths, dir.Path)
	}
	if child.UsesPowerShell(unapproved) { // what was read as bash may still deny the command, but cannot vouch for it
		opaque := permissions.Part{Words: []string{"powershell"}, Risk: permissions.Write, Opaque: true}
		action.Parts = append(action.Parts, opaque)
	}
	exposeGit(ctx, w, histories, script.Git, &action)
	markNewUpstreams(ctx, w, dir, action.Parts)
	if action.Risk == permissions.Read && readsOtherRepos(ctx, w, dir, script.GitHub...) {
		action.Risk = permissions.Write // so that only auto mode runs it unasked
	}
	if args.Background { // no checkpoint waits for its end
		script.Loss.Elsewhere = "what a command does in the background"
	}
	mayRunUnasked := script.Risk != permissions.Destructive || script.Loss.Certain()
	if w.Sandbox != nil && !args.Outside && mayRunUnasked {
		action.Sandbox = w.Sandbox.Cover(script.Parts)
	}
	run := func(access permissions.Risk) tool.RunFunc {
		return func(ctx context.Context, show func(string)) (_ tool.Result, err error) {
			env, withheld := unapproved, withheld
			if access == "" { // the user approved it, now or by a rule
				env, withheld = w.Environ(), nil
			}
			env = withoutInteraction(env, args.Command)
			spec := child.Spec{Argv: script.Argv, Dir: dir.Shown, Env: env}
			command, gitNote := args.Command, ""
			if access != "" {
				command, gitNote = prepareGit(ctx, w, command, script)
				if deleted := deletedBranches(script.Parts); len(deleted) > 0 {
					command = quietBranchDeletion + command
					defer forgetBranches(ctx, w, deleted)
				}
			}
			// A simple command has its Argv from the analysis, and needs no shell.
			if spec.Argv == nil || command != args.Command {
				spec.Argv = child.Shell(command, env)
			}
			way := &sandbox.Program{Access: access, Background: args.Background}
			var jobNews *news
			if args.Background {
				jobNews = &news{report: tool.ReporterOf(ctx)}
			}
			if access == permissions.Write && w.Allows != nil {
				way.Proxy, way.HostPorts = proxyFor(w, args.Command, jobNews), w.LocalPorts()
			}
			if access != "" && len(script.GitHub) > 0 {
				stop, lendErr := lendGH(w, &spec, way)
				if lendErr != nil {
					return tool.Result{}, fmt.Errorf("gh cannot be lent to the sandbox: %w; set outside_sandbox", lendErr)
				}
				defer func() {
					if err != nil {
						stop()
					}
				}()
				gitNote += ghNotice
			}
			if args.Background {
				result, err := startJob(ctx, w, args, spec, way, jobNews, show)
				result.Text = gitNote + result.Text + withheldNotice(w, withheld, args.Command, result)
				return result, err
			}
			result, err := execute(ctx, w, spec, way, show)
			result.Text = gitNote + result.Text + withheldNotice(w, withheld, args.Command, result)
			if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
				err = fmt.Errorf("%w; raise timeout_seconds, or set background if it is meant to keep running", err)
			}
			return result, err
		}
	}
	plan := tool.Plan{Run: run(""), Confined: run, Loss: script.Loss}
	plan.Action = event.Action{Action: action, Title: commandTitle(args.Command, dir), Workdir: workdir}
	if args.Background {
		plan.Timeout = commandTimeout // for the start alone, even if the user has set a shorter one for commands
		plan.Action.Detail = "It will keep running in the background, until it is stopped or the session is closed."
	} else {
		plan.Timeout = time.Duration(args.Timeout) * time.Second
	}
	return plan
}
