package settings

import "fmt"

const maxToolSeconds = 3600

// Tool is what the user says of one tool.
type Tool struct {
	Off     bool     `toml:"off" project:"true"`
	Timeout int      `toml:"timeout_seconds"`
	Aliases []string `toml:"aliases"`
}

func (f file) checkTools(note noteFunc) {
	for name, t := range f.Tools {
		note(checkTimeout(t.Timeout), "tools", name, "timeout_seconds")
	}
}

// checkTimeout is for that of a tool or a hook.
func checkTimeout(seconds int) error {
	if seconds > maxToolSeconds {
		return fmt.Errorf("timeout_seconds must be from 1 to %d", maxToolSeconds)
	}
	return nil
}
