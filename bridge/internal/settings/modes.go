package settings

import "github.com/tenon/tenon/permissions"

// ModeChoice is a mode as a front end offers it.
type ModeChoice struct{ Name, Title, About string }

// Modes lists the modes, from the strictest.
func Modes() []ModeChoice {
	return []ModeChoice{
		{string(permissions.ModePlan), "Plan", "Reads and proposes; changes nothing"},
		{string(permissions.ModeAsk), "Ask", "Asks before each change"},
		{string(permissions.ModeAutoEdit), "Auto-edit", "Edits the workspace unasked; asks before commands"},
		{string(permissions.ModeAuto), "Auto", "Also runs commands unasked, where there is a sandbox"},
	}
}
