package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/secret"
	"github.com/tenon/tenon/permissions/shell"
)

const (
	commandSeconds    = 120
	maxCommandSeconds = 3600
	maxCommand        = 100 << 10 // bytes; Linux takes no argument over 128 KiB
	keptOutput        = 1 << 20   // bytes at each end of a command's output
)

type commandArgs struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout_seconds,omitempty" jsonschema:"120 by default"`
	Outside bool   `json:"outside_sandbox,omitempty" jsonschema:"Only after the sandbox blocked it; asks the user"`
}

func runCommand() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "run_command", Title: "Run a command", Kind: event.KindExecute, Risk: permissions.Write,
		Description: "Run a shell command in the workspace, with no input. What it starts ends with it. Prefer the other tools for files.",
	}, func(_ context.Context, w *tool.Workspace, args commandArgs) (tool.Plan, error) {
		switch {
		case strings.TrimSpace(args.Command) == "":
			return tool.Plan{}, errors.New("command is empty; say what to run")
		case len(args.Command) > maxCommand || strings.ContainsRune(args.Command, 0):
			return tool.Plan{}, fmt.Errorf("command must be under %d KiB and hold no NUL; write a script and run that", maxCommand>>10)
		case args.Timeout < 0 || args.Timeout > maxCommandSeconds:
			return tool.Plan{}, fmt.Errorf("timeout_seconds must be from 1 to %d", maxCommandSeconds)
		}
		return planCommand(w, args), nil
	})
}

func planCommand(w *tool.Workspace, args commandArgs) tool.Plan {
	script := shell.Analyze(args.Command, w.Jail.Look)
	action := permissions.Action{Risk: script.Risk, Paths: script.Paths, Command: args.Command, Parts: script.Parts}
	if runtime.GOOS == "windows" { // whose shell has another syntax
		action.Parts, script.Argv = append(action.Parts, permissions.Part{Words: []string{"cmd"}, Risk: permissions.Write, Opaque: true}), nil
	}
	if w.Sandbox != nil && !args.Outside && script.Risk != permissions.Destructive {
		action.Sandbox = w.Sandbox.Cover(script.Parts)
	}
	run := func(access permissions.Risk) tool.RunFunc {
		return func(ctx context.Context, show func(string)) (tool.Result, error) {
			env := append(slices.Clip(w.Environ()), "PWD="+w.Jail.Dir(), "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0")
			spec := child.Spec{Argv: script.Argv, Env: env}
			if spec.Argv == nil {
				spec.Argv = child.Shell(args.Command, env)
			}
			if access == "" {
				return execute(ctx, w, spec, show)
			}
			return confine(ctx, w, spec, access, show)
		}
	}
	return tool.Plan{
		Action: event.Action{Action: action, Title: args.Command}, Run: run(""), Confined: run,
		Timeout: time.Duration(cmp.Or(args.Timeout, commandSeconds)) * time.Second,
	}
}

// blocked matches how programs report what a sandbox does to them.
const blocked = `(?i)[:\]] (permission denied|read-only file system|operation not permitted|device or resource busy|network is unreachable|` +
	`could not resolve|temporary failure in name|connection refused|dial (tcp|udp)|EACCES|EROFS|cannot allocate|out of memory|memory exhausted)|EAI_AGAIN|MemoryError`

// confine is execute in the sandbox.
func confine(ctx context.Context, w *tool.Workspace, spec child.Spec, access permissions.Risk, show func(string)) (tool.Result, error) {
	program, err := child.LookPath(spec.Argv[0], w.Jail.Dir(), spec.Env)
	if err != nil {
		return tool.Result{}, err
	}
	confined, err := w.Sandbox.Wrap(append([]string{program}, spec.Argv[1:]...), access, func(name string) string { return child.Getenv(spec.Env, name) })
	if err != nil {
		return tool.Result{}, fmt.Errorf("%w; to ask the user to run it outside, set outside_sandbox", err)
	}
	spec.Argv, spec.Attr, spec.Env = confined.Argv, confined.Attr, append(spec.Env, confined.Env...)
	result, err := execute(ctx, w, spec, show)
	if created := confined.Done(); len(created) > 0 {
		warning := "\n[Review what this command created, which is guarded or can make code run later: " + strings.Join(created, ", ") + "]\n"
		show(warning)
		result.Text += warning
	}
	if regexp.MustCompile(blocked).MatchString(text.Clip(result.Text, 16<<10)) {
		limits := "writes only to the workspace and $TMPDIR"
		if access == permissions.Read {
			limits = "reads only the workspace and writes nothing"
		}
		result.Text = fmt.Sprintf("[This ran in a sandbox that %s, hides secret files and may have no network. "+
			"If that is what blocked it, set outside_sandbox to ask the user.]\n%s", limits, result.Text)
	}
	return result, err
}

// execute runs a program in the workspace, and gives its output as the result.
func execute(ctx context.Context, w *tool.Workspace, spec child.Spec, show func(string)) (tool.Result, error) {
	out := &capture{stream: secret.Stream{Masker: w.Secrets}, show: show}
	spec.Dir, spec.Stdout, spec.Stderr = cmp.Or(spec.Dir, w.Jail.Dir()), out, out
	process, err := child.Start(spec)
	if err != nil {
		return tool.Result{}, err
	}
	code, err := process.Wait(ctx)
	result := tool.Result{Text: out.finish(), Failed: code != 0}
	if err != nil {
		return result, err
	}
	if result.Exit = &code; code != 0 || result.Text == "" {
		result.Text = strings.TrimLeft(fmt.Sprintf("%s\n[exit code %d]", strings.TrimSuffix(result.Text, "\n"), code), "\n")
	}
	return result, nil
}

// capture masks a program's output as it comes, shows it, and keeps its head and its tail.
type capture struct {
	stream     secret.Stream
	show       func(string)
	head, tail []byte
	dropped    int
}

func (c *capture) Write(p []byte) (int, error) {
	c.keep(c.stream.Next(string(p)))
	return len(p), nil
}

func (c *capture) keep(s string) {
	if c.show(s); len(c.head) < keptOutput {
		c.head = append(c.head, s...)
		return
	}
	if c.tail = append(c.tail, s...); len(c.tail) > 2*keptOutput {
		c.dropped += len(c.tail) - keptOutput
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-keptOutput:])]
	}
}

func (c *capture) finish() string {
	if c.keep(c.stream.Rest()); c.dropped > 0 {
		return string(c.head) + text.Gap(c.dropped) + string(c.tail)
	}
	return string(c.head) + string(c.tail)
}
