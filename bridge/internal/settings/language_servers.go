package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// LanguageServer is one that the user adds, or what the user changes in the default of that name.
type LanguageServer struct {
	Off        bool     `toml:"off"`
	Command    string   `toml:"command"`
	Args       []string `toml:"args"`
	Extensions []string `toml:"extensions"`
	Unconfined bool     `toml:"unconfined"`
}

func (f file) checkLanguageServers(note func(error, ...string)) {
	defaults := []string{"go", "python", "rust", "typescript"}
	for name, server := range f.LanguageServers {
		if !slices.Contains(defaults, name) && (server.Command == "" || len(server.Extensions) == 0) && !server.Off {
			note(fmt.Errorf("a language server needs a command and extensions, unless it is one of %s", strings.Join(defaults, ", ")), "language_servers", name)
		}
		if c := server.Command; c != "" && filepath.Base(c) != c && !filepath.IsAbs(c) {
			note(errors.New("command must be a program on the PATH, or a whole path"), "language_servers", name, "command")
		}
		for _, ext := range server.Extensions {
			if len(ext) < 2 || filepath.Ext(ext) != ext {
				note(fmt.Errorf(`%.40q is no extension; write one as ".c"`, ext), "language_servers", name, "extensions")
			}
		}
	}
}

// switchedOff is all that an untrusted project may say of language servers, since they are programs that start unasked.
func switchedOff(servers map[string]LanguageServer) map[string]LanguageServer {
	off := map[string]LanguageServer{}
	for name, server := range servers {
		if server.Off {
			off[name] = LanguageServer{Off: true}
		}
	}
	return off
}
