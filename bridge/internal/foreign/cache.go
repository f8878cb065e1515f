package foreign

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/stamp"
	"github.com/tenon/tenon/permissions/jail"
)

var serverFiles = []string{claudeServers, ".vscode/mcp.json", ".cursor/mcp.json"}

// Cache spares each step of a turn the reading of files that have not changed. The zero value is ready,
// and a nil one keeps nothing.
type Cache struct{ setups stamp.Cache[Setup] }

// Read is the function of that name. Callers share its result, and must not change it.
func (c *Cache) Read(workspace, home string, taken map[string]string) Setup {
	if c == nil {
		return Read(workspace, home, taken)
	}
	var paths, targets []string
	for _, folder := range append(jail.Above(workspace), workspace) {
		for _, name := range claudeSettingsFiles {
			paths = append(paths, filepath.Join(folder, ".claude", name))
		}
		for _, name := range serverFiles {
			paths = append(paths, filepath.Join(folder, name))
		}
		for _, file := range unread {
			paths = append(paths, filepath.Join(folder, file.name))
		}
	}
	// A file that is moved, with a link left in its place, has not changed. But the set-up names where it now is.
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			target, _ := filepath.EvalSymlinks(path)
			targets = append(targets, target)
		}
	}
	key := fmt.Sprintf("%q", []any{home, setup.UserDir(home, ".claude"), taken, paths, targets})
	return c.setups.Get(key, paths, func() (Setup, bool) {
		found := Read(workspace, home, maps.Clone(taken))
		return found, !found.unreadable
	})
}
