package assemble

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/bridge/internal/skills"
	"github.com/tenon/tenon/bridge/internal/toolbox"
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
