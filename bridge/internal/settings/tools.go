package settings

import (
	"errors"
	"fmt"
)

const maxToolSeconds = 3600

// Tool is what the user says of one tool.
type Tool struct {
	Off     bool     `toml:"off"`
	Timeout int      `toml:"timeout_seconds"`
	Aliases []string `toml:"aliases"`
}

// LanguageServer is one that the user adds, or puts in the place of a default of that name.
type LanguageServer struct {
	Off        bool     `toml:"off"`
	Command    string   `toml:"command"`
	Args       []string `toml:"args"`
	Extensions []string `toml:"extensions"`
}

// LanguageServers are the user's, by name.
func (s *Settings) LanguageServers() map[string]LanguageServer { return s.user.LanguageServers }

func (f file) checkTools(note func(error, ...string)) {
	for name, t := range f.Tools {
		if t.Timeout > maxToolSeconds {
			note(fmt.Errorf("timeout_seconds must be from 1 to %d", maxToolSeconds), "tools", name, "timeout_seconds")
		}
	}
	for name, server := range f.LanguageServers {
		if server.Command == "" && !server.Off {
			note(errors.New("a language server needs a command, or off = true"), "language_servers", name)
		}
	}
}
