package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/internal/workspace"
	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions"
)

// optional is a program that tenon works without.
type optional struct {
	argv    []string // that has it print its version
	without string   // what is lost
	wanted  bool     // on this system
}

func optionals() []optional {
	return []optional{
		{[]string{"git", "--version"}, "the git tools cannot run", true},
		{
			[]string{"bash", "--version"},
			"commands run in sh, which lacks syntax that models write",
			runtime.GOOS != "windows",
		},
	}
}

func (e *exam) programs() (checks []check) {
	for _, o := range optionals() {
		if o.wanted {
			run := func(ctx context.Context) []finding { return o.try(ctx, e.Environ()) }
			checks = append(checks, check{"program", o.argv[0], run})
		}
	}
	if runtime.GOOS == "windows" {
		checks = append(checks, check{"program", "bash", e.windowsShell})
	}
	return append(checks, check{"tools", "", e.leftOut}, check{"language server", "", e.languageServers})
}

func (e *exam) windowsShell(context.Context) []finding {
	shell := child.Shell("", e.Environ())[0]
	if child.UsesPowerShell(e.Environ()) {
		return found(warning, "Git's bash is not found, so commands run in "+shell+", and no rule can allow one",
			"install Git for Windows")
	}
	return found(sound, shell, "")
}

// leftOut says why each tool is not offered. Tools that lack the same thing share a line.
func (e *exam) leftOut(context.Context) (findings []finding) {
	missing, offered := e.Toolbox.Missing(e.project), e.Toolbox.Arrange(e.project, e.Toolbox.All)
	for _, t := range e.Toolbox.All {
		var why, fix string
		switch {
		case tool.Find(offered, t.Name) != nil:
			continue
		case e.project.Tools[t.Name].Off:
			why = "the settings say so"
		case missing[t.Name] != nil:
			why, fix, _ = strings.Cut(missing[t.Name].Error(), "; ")
		default:
			why = t.DependsOn + " is"
		}
		detail := "left out, because " + why
		if i := slices.IndexFunc(findings, func(f finding) bool { return f.Detail == detail && f.Fix == fix }); i >= 0 {
			findings[i].Subject += ", " + t.Name
		} else {
			findings = append(findings, finding{Subject: t.Name, Status: skipped, Detail: detail, Fix: fix})
		}
	}
	if findings == nil {
		return found(sound, "none is left out", "")
	}
	return findings
}

func (o optional) try(ctx context.Context, env []string) []finding {
	path, err := child.LookPath(o.argv[0], "", env)
	if err != nil {
		return found(warning, "it is not on the PATH, so "+o.without, "install "+o.argv[0])
	}
	var out bytes.Buffer
	code := 0
	process, err := child.Start(child.Spec{Argv: o.argv, Env: env, Stdout: &out, Stderr: &out})
	if err == nil {
		code, err = process.Wait(ctx)
	}
	said, _, _ := strings.Cut(strings.TrimSpace(out.String()), "\n")
	if err != nil {
		said = err.Error()
	}
	if err != nil || code != 0 {
		return found(warning, fmt.Sprintf("%s fails (%.200s), so %s", path, said, o.without), "install "+o.argv[0]+" again")
	}
	return found(sound, fmt.Sprintf("%.200s", said), "")
}

func (e *exam) workspace() (*tool.Workspace, error) {
	ws, _, err := workspace.New(e.project, e.Settings.Folders(e.dir), e.Settings.Secrets, e.Environ)
	return ws, err
}

func (e *exam) sandbox(ctx context.Context) []finding {
	const asks = ", so every command that no rule allows asks"
	ws, err := e.workspace()
	if err != nil {
		return found(fault, err.Error(), "run tenon in a project's folder")
	}
	kind, err := ws.Sandbox.Kind()
	switch chosen := e.project.Sandbox.Kind; {
	case chosen == "off":
		return found(skipped, "the settings turn it off"+asks, "")
	case err != nil && chosen != "auto":
		return found(fault, "it cannot be used"+asks+"\n"+err.Error(),
			fmt.Sprintf(`set up %s, or set sandbox.kind to "auto"`, chosen))
	case err != nil:
		return found(warning, "there is none"+asks+"\n"+err.Error(),
			"on Linux, allow user namespaces or install bubblewrap; on Windows, run tenon in WSL")
	case ws.Sandbox.Cover(nil) == "":
		return found(warning, kind+" cannot cover this folder, which is too large or holds credentials"+asks,
			"run tenon in a project's own folder")
	}
	if err := confines(ctx, ws); err != nil {
		return found(fault, kind+": "+err.Error(),
			`check the [sandbox] settings with "tenon config sandbox", or set sandbox.kind to another`)
	}
	if ws.Sandbox.Cover(nil) == permissions.Partial {
		return found(warning, kind+" ran a command, but cannot guard files inside the workspace, so more commands ask",
			"allow user namespaces, or install bubblewrap")
	}
	return found(sound, kind+" ran a command, and refused it a write outside", "")
}

// confines runs commands as a turn does. The reading one tries to write in a folder that is made for it.
func confines(ctx context.Context, ws *tool.Workspace) error {
	outside, err := os.MkdirTemp("", "tenon-doctor-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that you can write", err)
	}
	defer os.RemoveAll(outside)
	mark := filepath.Join(outside, "mark")
	run := tool.Find(builtin.Tools(), "run_command")
	for access, first := range map[permissions.Risk]string{
		permissions.Read:  "(echo >" + quoted(mark) + ") 2>/dev/null;",
		permissions.Write: `echo >"$TMPDIR/mark" &&`,
	} {
		args, _ := json.Marshal(map[string]string{"command": first + " echo $((6*7))"})
		plan, err := run.Prepare(ctx, ws, args)
		if err != nil {
			return err
		}
		result, err := plan.Confined(access)(ctx, func(string) {})
		if err != nil {
			return err
		}
		if result.Failed || !strings.HasSuffix(strings.TrimSpace(result.Text), "42") {
			return fmt.Errorf("a command failed in it: %.400s", strings.TrimSpace(result.Text))
		}
	}
	if _, err := os.Stat(mark); err == nil {
		return fmt.Errorf("a command that may only read wrote %s", mark)
	}
	return nil
}
