package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/core/instructions"
	"github.com/tenon/tenon/core/skills"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions/jail"
)

// found lists all that is set up for an agent here, tenon or another, and what becomes of it.
func (e *exam) found(ctx context.Context) (findings []finding) {
	j, err := jail.New(e.Settings.Folders(e.dir), e.project.Policy)
	if err != nil {
		return explained(err)
	}
	finder := instructions.Finder{
		Jail: j, Policy: e.project.Policy, ConfigDir: e.Settings.ConfigDir, Clean: e.Settings.Secrets.Mask,
	}
	set := e.SkillsOf(e.project)
	items := slices.Concat(finder.Survey(ctx), set.Items(!e.project.Tools[skills.ToolName].Off),
		e.ForeignItems(e.project), foreign.LeftOfUser(e.Settings.Home), e.notImported())
	for _, item := range items {
		findings = append(findings, findingOf(item, j.Folders().Roots[0]))
	}
	return findings
}

// notImported lists the user's servers for other agents that tenon has not been given.
func (e *exam) notImported() []setup.Item {
	servers, items := foreign.UserServers(e.Settings.Home)
	login, _ := e.Settings.Credentials().Read() // the check of the settings reports a damaged one
	for _, s := range servers {
		if !slices.ContainsFunc(login.Servers, s.SamePlace) && (s.Folder == "" || subpath.Holds(s.Folder, e.dir)) {
			detail := fmt.Sprintf(`%.80q: "tenon login --servers" offers it`, s.Name)
			items = append(items, setup.Item{Kind: "server", Path: s.Path, Use: setup.Unused, Detail: detail})
		}
	}
	return items
}

func findingOf(item setup.Item, workspace string) finding {
	path := display.Short(item.Path, workspace)
	f := finding{Subject: item.Kind + " " + path, Status: sound, Detail: cmp.Or(item.Detail, "used")}
	switch {
	case item.Matters:
		f.Status = warning
	case item.Use == setup.Unused:
		f.Status = skipped
	}
	if item.Use == setup.Unused {
		f.Detail = "not used: " + item.Detail
	}
	return f
}
