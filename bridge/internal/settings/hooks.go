package settings

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/hook"
)

// maxHooks is how many hooks one file may have.
const maxHooks = 100

type hookEntry struct {
	On      any      `toml:"on"` // a point, or a list of them
	Tools   []string `toml:"tools"`
	Command string   `toml:"command"`
	Timeout int      `toml:"timeout_seconds"`
	Plugin  bool     `toml:"plugin"`
}

// Hook is one that is in force.
type Hook struct {
	hookEntry
	Name, File string
}

// Points are those at which the hook runs.
func (h hookEntry) Points() (points []hook.Point) {
	for _, name := range oneOrMore(h.On) {
		points = append(points, hook.Point(name))
	}
	return points
}

// WrittenHooks are those of the workspace's own file, trusted or not.
func (p *Project) WrittenHooks() []Hook { return p.written.hooks(p.File) }

func (f file) hooks(path string) (hooks []Hook) {
	for _, name := range slices.Sorted(maps.Keys(f.Hooks)) {
		hooks = append(hooks, Hook{f.Hooks[name], name, path})
	}
	return hooks
}

func (f file) checkHooks(note noteFunc) {
	if len(f.Hooks) > maxHooks {
		note(fmt.Errorf("there are over %d hooks; have one do the work of several", maxHooks), "hooks")
	}
	const allPoints = "turn_start, before_tool, after_tool, turn_wait or turn_end"
	known := []hook.Point{hook.TurnStart, hook.BeforeTool, hook.AfterTool, hook.TurnWait, hook.TurnEnd}
	for name, h := range f.Hooks {
		points := h.Points()
		if len(points) == 0 {
			err := errors.New(`a hook needs a point, as in on = "after_tool"; the points are ` + allPoints)
			note(err, "hooks", name, "on")
		}
		for _, point := range points {
			if !slices.Contains(known, point) {
				note(fmt.Errorf("there is no point %.80q; use %s", point, allPoints), "hooks", name, "on")
			}
		}
		if strings.TrimSpace(h.Command) == "" {
			err := errors.New(`a hook needs a line of shell, as in command = 'sh .tenon/hooks/format.sh "$@"'`)
			note(err, "hooks", name, "command")
		}
		note(checkTimeout(h.Timeout), "hooks", name, "timeout_seconds")
		for _, pattern := range h.Tools {
			if _, err := path.Match(pattern, ""); err != nil {
				err := fmt.Errorf(`%.80q is no pattern; write a tool's name, or one such as "git_*"`, pattern)
				note(err, "hooks", name, "tools")
			}
		}
	}
}
