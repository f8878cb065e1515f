package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/protocol/mcpclient"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
	"github.com/tenon/tenon/protocol/provider"
)

func (e *exam) settings(context.Context) (findings []finding) {
	for _, err := range []error{e.brokenUser, e.brokenProject} {
		if err != nil {
			findings = append(findings,
				found(fault, err.Error(), "mend the file, or move it away; no turn runs until then")...)
		}
	}
	if _, err := e.Settings.Credentials().Read(); err != nil {
		findings = append(findings, explained(err)...)
	}
	if _, _, err := program.Start(e.Settings.Flags, io.Discard); err != nil && e.brokenUser == nil {
		findings = append(findings, found(fault, err.Error(), "change TENON_LOG")...)
	}
	if len(e.project.Ignored) > 0 {
		detail := e.project.File + " is not trusted, so these are ignored: " + strings.Join(e.project.Ignored, ", ")
		findings = append(findings, found(warning, detail, `read it, and then run "tenon trust"`)...)
	}
	if findings != nil {
		return findings
	}
	files := slices.DeleteFunc([]string{e.project.File, e.Settings.UserFile()}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	inUse := strings.Join(slices.Compact(files), " and ")
	return found(sound, cmp.Or(inUse, "the defaults; there is no "+e.Settings.UserFile()), "")
}

// explained is the fault for one of tenon's own errors, which end with the next step.
func explained(err error) []finding {
	detail, fix, _ := strings.Cut(err.Error(), "; ")
	return found(fault, detail, cmp.Or(fix, "make it readable, or move it away"))
}

// known is a check that has nothing left to try.
func known(s status, detail, fix string) func(context.Context) []finding {
	return func(context.Context) []finding { return found(s, detail, fix) }
}

// postponed stands for checks that would reach the wrong servers while the settings are broken.
func postponed(name string) []check {
	return []check{{name, "", known(skipped, "until the settings are mended", "")}}
}

// models has a check for the model in use, and for each other that is named anywhere.
func (e *exam) models() (checks []check) {
	login, err := e.Settings.Credentials().Read()
	if e.brokenUser != nil || err != nil {
		return postponed("model")
	}
	if login.Model == provider.Offline { // which counts only if nothing else is found
		login.Model = ""
	}
	names := slices.Concat([]string{e.project.Model}, e.project.Chain, []string{login.Model},
		slices.Sorted(slices.Values(e.Settings.NamedModels())))
	if e.project.Model == "" {
		checks = append(checks, check{"model", "", func(ctx context.Context) []finding { return e.discover(ctx, names) }})
	}
	for i, name := range names {
		if name != "" && !slices.Contains(names[:i], name) {
			checks = append(checks, check{"model", name, func(ctx context.Context) []finding { return e.reach(ctx, name) }})
		}
	}
	return checks
}

func (e *exam) discover(ctx context.Context, checked []string) []finding {
	name, err := e.Models.Discover(ctx)
	if err != nil {
		return explained(err)
	}
	if slices.Contains(checked, name) {
		return nil
	}
	findings := e.reach(ctx, name)
	findings[0].Subject = name
	return findings
}

func (e *exam) reach(ctx context.Context, name string) []finding {
	if name == provider.Offline {
		return found(warning, "it is no language model, and only matches plain requests", assemble.ErrSignIn.Error())
	}
	how, fix, err := e.Models.Reach(ctx, name)
	switch {
	case err == nil:
		return found(sound, how, "")
	case fix == "":
		return explained(errors.New(strings.TrimLeft(strings.TrimPrefix(err.Error(), fmt.Sprintf("model %q", name)), ": ")))
	}
	return found(fault, err.Error(), fix)
}

// servers has a check for each MCP server in force, which an untrusted project's are not.
func (e *exam) servers() (checks []check) {
	if e.brokenUser != nil {
		return postponed("mcp")
	}
	for _, server := range e.Servers(e.project, nil) {
		checks = append(checks, check{"mcp", server.Name, func(ctx context.Context) []finding {
			tools, err := mcpclient.Probe(ctx, e.MCPOptions(), e.dir, server)
			switch {
			case err == nil:
				return found(sound, phrase.Count(tools, "tool"), "")
			case oauth.IsRefusal(err):
				return found(fault, "it has no login that it takes", err.Error())
			case server.URL != "":
				return found(fault, err.Error(),
					`start the server, or mend its url or headers; "tenon config mcp_servers" shows where they are set`)
			}
			return found(fault, err.Error(), `try its command in a shell, and mend its command, args or env; `+
				`"tenon config mcp_servers" shows where they are set`)
		}})
	}
	for _, name := range slices.Sorted(maps.Keys(e.project.Servers)) {
		// One with only read_only speaks of an editor's server.
		s := e.project.Servers[name]
		if s.Command+s.URL == "" && (s.ReadOnly == nil || len(s.Args)+len(s.Env)+len(s.Headers) > 0) {
			result := known(fault, "it has no command and no url, so it is never started",
				"give it one of them, or remove it")
			checks = append(checks, check{"mcp", name, result})
		}
	}
	if slices.Contains(e.project.Ignored, "mcp_servers") {
		result := known(skipped, "this project's own servers are not started until it is trusted", "")
		checks = append(checks, check{"mcp", "", result})
	}
	return checks
}
