package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/hook"
	"github.com/tenon/tenon/internal/bom"
	"github.com/tenon/tenon/internal/child"
)

// program is a line of shell in a workspace.
type program struct {
	name, line, dir string
	environ         func() []string
}

// spec passes args as "$@", so that no shell ever reads them. PowerShell has them as $args.
func (p program) spec(variables, args []string) child.Spec {
	env := slices.Concat(p.environ(), variables)
	argv := slices.Concat(child.Shell(p.line, env), []string{p.name}, args)
	return child.Spec{Argv: argv, Dir: p.dir, Env: env}
}

// run is the program as a command.
func (p program) run(ctx context.Context, e hook.Event) (hook.Reply, error) {
	var stdin bytes.Buffer
	encoder := json.NewEncoder(&stdin)
	encoder.SetEscapeHTML(false) // so that grep finds && and >
	if err := encoder.Encode(e); err != nil {
		return hook.Reply{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &limitedWriter{stop: stop}
	stderr := &child.Tail{Size: maxStderr}
	spec := p.spec([]string{
		"TENON_POINT=" + string(e.Point), "TENON_SESSION=" + e.Session, "TENON_TOOL=" + e.Tool,
		"TENON_COMMAND=" + e.Command, "TENON_STATUS=" + cmp.Or(string(e.Status), string(e.Reason)),
		"TENON_QUESTION=" + e.Question,
	}, e.Changes)
	spec.Stdin, spec.Stdout, spec.Stderr = &stdin, stdout, stderr
	process, err := child.Start(spec)
	if err != nil {
		return hook.Reply{}, err
	}
	code, err := process.Wait(ctx)
	if ctx.Err() != nil {
		return hook.Reply{}, context.Cause(ctx)
	}
	printed := strings.TrimSpace(bom.Trim(string(stdout.kept)))
	message := cmp.Or(stderr.String(), printed)
	isGuard := e.Point == hook.BeforeTool
	switch {
	case code > 0 && isGuard && message != "":
		return hook.Reply{Deny: message}, nil
	case code != 0:
		return hook.Reply{}, exitError(code, err, message)
	case strings.HasPrefix(printed, "{"),
		isGuard && strings.Contains(printed, "{"): // a stray line before the JSON must not hide a denial
		return parseReply([]byte(printed))
	case isGuard, e.Point == hook.TurnWait, e.Point == hook.TurnEnd:
		return hook.Reply{Notice: printed}, nil
	}
	return hook.Reply{Tell: printed}, nil
}

// limitedWriter stops a command that prints too much.
type limitedWriter struct {
	kept []byte
	stop context.CancelCauseFunc
}

func (c *limitedWriter) Write(data []byte) (int, error) {
	if len(c.kept)+len(data) > maxOutput {
		c.stop(errTooLong)
		return 0, errTooLong
	}
	c.kept = append(c.kept, data...)
	return len(data), nil
}
