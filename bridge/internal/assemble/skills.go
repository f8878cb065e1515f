package assemble

import (
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/internal/skills"
	"github.com/tenon/tenon/bridge/internal/toolbox"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/tool"
)

// newShelf reads nothing yet. It puts a tool with no skills in the box, so that settings and rules can name it.
func newShelf(s *settings.Settings, box *toolbox.Box) *skills.Shelf {
	box.All = append(box.All, new(skills.Set).Tool(nil))
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	shelf := &skills.Shelf{Settings: s, Reread: hangups}
	for _, t := range box.All {
		shelf.Tools = append(shelf.Tools, t.Name)
	}
	return shelf
}

// withSkills gives a project the skills and the types of sub-agent of a set.
func withSkills(project core.Project, set *skills.Set, off bool, log *slog.Logger) core.Project {
	if !off {
		project.Library = set.Library
		project.Skills = func(prompt string) core.Offer { return set.Offer(prompt, log) }
	}
	arrange := project.Tools
	project.Tools = func(given []*tool.Tool) (arranged []*tool.Tool) {
		tools := slices.DeleteFunc(slices.Clone(given), func(t *tool.Tool) bool { return t.Name == skills.ToolName && len(set.Skills) == 0 })
		for i, t := range tools {
			if t.Name == skills.ToolName {
				tools[i] = set.Tool(func(name string) bool { return tool.Find(arranged, name) != nil })
			} else if t.Name == "spawn_agent" && len(set.Agents) > 0 {
				tools[i] = builtin.SpawnAgent(set.AgentTypes(given)...)
			}
		}
		return arrange(tools)
	}
	return project
}
