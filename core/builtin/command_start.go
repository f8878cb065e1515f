package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/sandbox"
)

// This file is the second half of run_command.

// runApproved runs the command outside the sandbox, which the user has allowed, now or by a rule.
func (c *command) runApproved(ctx context.Context, show func(string)) (tool.Result, error) {
	way := &sandbox.Program{Background: c.args.Background}
	return c.start(ctx, c.spec(c.args.Command, c.w.Environ()), way, c.newsIn(ctx), show)
}

// runConfined runs the command in the sandbox, with what git, gh and its connections need there.
func (c *command) runConfined(ctx context.Context, access permissions.Risk, show func(string)) (tool.Result, error) {
	line, note := prepareGit(ctx, c.w, c.args.Command, c.script)
	if deleted := deletedBranches(c.script.Parts); len(deleted) > 0 {
		line = quietBranchDeletion + line
		defer forgetBranches(ctx, c.w, deleted)
	}
	spec, news := c.spec(line, c.unapproved), c.newsIn(ctx)
	way := &sandbox.Program{Access: access, Background: c.args.Background}
	if access == permissions.Write && c.w.Allows != nil {
		way.Proxy, way.HostPorts = proxyFor(c.w, c.args.Command, news), c.w.LocalPorts()
	}
	stopGH := func() {}
	if len(c.script.GitHub) > 0 {
		var err error
		stopGH, err = lendGH(c.w, &spec, way)
		if err != nil {
			return tool.Result{}, fmt.Errorf("gh cannot be lent to the sandbox: %w; set outside_sandbox", err)
		}
		note += ghNotice
	}
	result, err := c.start(ctx, spec, way, news, show)
	if err != nil {
		stopGH()
	}
	result.Text = note + result.Text + withheldNotice(c.w, c.withheld, c.args.Command, result)
	return result, err
}

// spec is the process for a line, which is the call's own or was made from that.
func (c *command) spec(line string, env []string) child.Spec {
	spec := child.Spec{Argv: c.script.Argv, Dir: c.dir.Shown, Env: withoutInteraction(env, c.args.Command)}
	// A simple command has its Argv from the analysis, and needs no shell.
	if spec.Argv == nil || line != c.args.Command {
		spec.Argv = child.Shell(line, spec.Env)
	}
	return spec
}

// newsIn reports to the session of the running call. It is nil for a command in the foreground.
func (c *command) newsIn(ctx context.Context) *news {
	if !c.args.Background {
		return nil
	}
	return &news{report: tool.ReporterOf(ctx)}
}

// start runs the process to its end, or leaves it in the background.
func (c *command) start(
	ctx context.Context, spec child.Spec, way *sandbox.Program, news *news, show func(string),
) (tool.Result, error) {
	if c.args.Background {
		return startJob(ctx, c.w, c.args, spec, way, news, show)
	}
	result, err := execute(ctx, c.w, spec, way, show)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		err = fmt.Errorf("%w; raise timeout_seconds, or set background if it is meant to keep running", err)
	}
	return result, err
}
