package login

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/internal/child"
)

// client is a program that can use tenon. One with no snippet is an MCP client.
type client struct {
	name, title string
	programs    string // any of which on the PATH shows that it is installed
	folders     string // as does any of these, in the home folder if it begins with a dot and else in a config folder
	where       string
	snippet     string // with %s for this program's path, in quotes
}

func clients() []client {
	return []client{
		{"zed", "Zed", "zed zeditor zedit", "zed Zed", "Merge this into settings.json, and start a tenon thread in the agent panel", `{
  "agent_servers": {
    "tenon": { "type": "custom", "command": %s, "args": ["acp"] }
  }
}`},
		{"jetbrains", "JetBrains", "idea goland pycharm webstorm clion rider rustrover phpstorm", "JetBrains .jetbrains", "Merge this into ~/.jetbrains/acp.json (AI Chat, Add Custom Agent)", `{
  "agent_servers": {
    "tenon": { "command": %s, "args": ["acp"] }
  }
}`},
		{"vscode", "VS Code", "code", "Code", "Install the extension, which also lends tenon's tools to VS Code's own chat. In a clone of tenon:\n" +
			"  make vscode && code --install-extension bin/tenon.vsix\nThen merge this into the user's settings.json", `{ "tenon.path": %s }`},
		{"neovim", "Neovim", "nvim", "nvim", "With avante.nvim, add this to init.lua", `require("avante").setup({
  provider = "tenon",
  acp_providers = { tenon = { command = %s, args = { "acp" } } },
  behaviour = { auto_approve_tool_permissions = false },
})`},
		{"emacs", "Emacs", "emacs", "emacs .emacs .emacs.d", "With agent-shell, add this to init.el, and run M-x tenon", `(require 'agent-shell)

(defun tenon ()
  "Open tenon in this project."
  (interactive)
  (agent-shell-start
   :config (agent-shell-make-agent-config
            :identifier 'tenon :mode-line-name "tenon" :buffer-name "tenon"
            :shell-prompt "tenon> " :shell-prompt-regexp "tenon> "
            :client-maker (lambda (buffer)
                            (acp-make-client :command %s :command-params '("acp")
                                             :context-buffer buffer)))))`},
		{name: "claude-desktop", folders: "Claude"},
		{name: "claude-code", programs: "claude", folders: ".claude"},
		{name: "cursor", programs: "cursor", folders: "Cursor .cursor"},
	}
}

func editorNames() (names []string) {
	for _, c := range clients() {
		if c.snippet != "" {
			names = append(names, c.name)
		}
	}
	return names
}

// settingsFor quotes the path as JSON does. Lua and Emacs Lisp escape a quote and a backslash alike.
func (c client) settingsFor(self string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(self) // a string always can be
	return fmt.Sprintf(c.snippet, strings.TrimSpace(quoted.String())) + "\n"
}

func (c client) installed(s *settings.Settings) bool {
	env := s.Environ()
	configs := []string{
		cmp.Or(child.Getenv(env, "XDG_CONFIG_HOME"), filepath.Join(s.Home, ".config")),
		filepath.Join(s.Home, "Library", "Application Support"), child.Getenv(env, "APPDATA"), child.Getenv(env, "LOCALAPPDATA"),
	}
	return slices.ContainsFunc(strings.Fields(c.programs), func(name string) bool {
		_, err := child.LookPath(name, "", env)
		return err == nil
	}) || slices.ContainsFunc(strings.Fields(c.folders), func(name string) bool {
		parents := configs
		if strings.HasPrefix(name, ".") {
			parents = []string{s.Home}
		}
		return slices.ContainsFunc(parents, func(parent string) bool {
			_, err := os.Stat(filepath.Join(parent, name))
			return err == nil && filepath.IsAbs(parent)
		})
	})
}

// showEditor writes one editor's settings, and on stderr where they go.
func showEditor(cmd *cobra.Command, name, self string) error {
	for _, c := range clients() {
		if c.snippet != "" && strings.EqualFold(c.name, name) {
			fmt.Fprintln(cmd.ErrOrStderr(), c.where+":")
			_, err := fmt.Fprint(cmd.OutOrStdout(), program.Printable(c.settingsFor(self)))
			return err
		}
	}
	return program.Misuse("there is no editor %.80q; use one of %s", name, strings.Join(editorNames(), ", "))
}

// nextSteps words how to use tenon from what is installed.
func nextSteps(s *settings.Settings, self string) string {
	var editors, borrowers string
	command, err := syntax.Quote(self, syntax.LangPOSIX)
	if err != nil || os.PathSeparator == '\\' {
		command = `"` + self + `"`
	}
	for _, c := range clients() {
		switch {
		case !c.installed(s):
		case c.snippet != "":
			editors += fmt.Sprintf("\n%s. %s:\n\n%s", c.title, c.where, c.settingsFor(self))
		default:
			borrowers += fmt.Sprintf("  %s mcp --print-config %s\n", command, c.name)
		}
	}
	if editors == "" {
		editors = "\nNo editor was found. To see the settings for one:\n  tenon login --editor " + strings.Join(editorNames(), "|") + "\n"
	}
	if borrowers != "" {
		borrowers = "\nTo lend tenon's read-only tools to another agent, run this in a project:\n" + borrowers
	}
	return editors + borrowers + "\nRun \"tenon chat\" in a project to begin, or \"tenon doctor\" to check the rest.\n"
}
