// Package foreign reads the MCP servers and the allow rules that are set up for other agents. It starts nothing and
// decides no trust: each thing that could be turned on has a digest, by which the user trusts it.
//
// It imports no settings.
package foreign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/tenon/tenon/bridge/internal/smallfile"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/claude"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/permissions/jail"
)

// Setup is what a workspace has for other agents.
type Setup struct {
	Servers []Server
	Rules   []Rules
	Left    []setup.Item // what no trust would turn on
	// Linked has the files that those which were read are links to. Their own names do not say what they are.
	Linked []string

	unreadable bool // some file could not be read, whatever it holds
}

// Rules is the allow rules of one file that tenon can use.
type Rules struct {
	Path   string
	Digest string
	Grants []claude.Grant
}

// Allow lists them in tenon's syntax.
func (r Rules) Allow() (rules []string) {
	for _, g := range r.Grants {
		rules = append(rules, g.Rules...)
	}
	return rules
}

// reader gathers a Setup.
type reader struct {
	Setup
	workspace string
	taken     map[string]string // by a server's name, the file that has it
	disabled  []string          // the servers of .mcp.json that Claude Code's settings turn off
}

// Read finds the set-up of a workspace, and of the folders above it in its repository. Taken has the file of each
// server that tenon's own settings define, by its name. A file that cannot be read is an item, and no error.
func Read(workspace, home string, taken map[string]string) Setup {
	r := &reader{workspace: workspace, taken: taken}
	folders := append(jail.Above(workspace), workspace)
	slices.Reverse(folders) // the nearest has the first claim to a name
	own := setup.UserDir(home, ".claude")
	for _, folder := range folders {
		if dir := filepath.Join(folder, ".claude"); dir != own {
			r.readClaudeSettings(dir)
		}
	}
	for _, folder := range folders {
		for _, name := range serverFiles {
			r.readServers(folder, name)
		}
		if folder != home {
			r.nameUnread(folder)
		}
	}
	return r.Setup
}

// unread is the files that tenon only names, with what to do about each.
var unread = []struct{ kind, name, why string }{
	{"hook", ".cursor/hooks.json", "Cursor's hooks do not run; " + portHooks},
	{"hook", ".codex/hooks.json", "Codex's hooks do not run; " + portHooks},
	{"hook", ".github/hooks", "Copilot's hooks do not run; " + portHooks},
	{"rule", ".cursorignore", "it hides nothing from tenon; " + portIgnores},
	{"rule", ".geminiignore", "it hides nothing from tenon; " + portIgnores},
	{"rule", ".cursor/cli.json", "Cursor's rules are not read; " + portSettings},
	{"rule", ".codex/rules", "Codex's rules are not read; " + portSettings},
	{"settings", ".codex/config.toml", "a project's settings for Codex are not read; " + portSettings},
	{"settings", ".gemini/settings.json", "Gemini's settings are not read; " + portSettings},
	{"settings", "opencode.json", "OpenCode's settings are not read; " + portSettings},
}

const (
	portHooks    = "tenon's get other input, so write those that you need as [hooks.NAME] in .tenon/config.toml"
	portIgnores  = `close a path in .tenon/config.toml, as with deny = ["read:*(private)"]`
	portSettings = "put the servers and rules that you need in .tenon/config.toml"
)

func (r *reader) nameUnread(folder string) {
	for _, file := range unread {
		path := filepath.Join(folder, file.name)
		if _, err := os.Stat(path); err == nil {
			r.miss(file.kind, path, "%s", file.why)
		}
	}
}

// leave notes something that is not used, and that nobody will miss.
func (r *reader) leave(kind, path, format string, args ...any) {
	r.Left = append(r.Left, setup.Item{Kind: kind, Path: path, Use: setup.Unused, Detail: fmt.Sprintf(format, args...)})
}

// miss notes something that is not used, and that the user must be told of.
func (r *reader) miss(kind, path, format string, args ...any) {
	r.leave(kind, path, format, args...)
	r.Left[len(r.Left)-1].Matters = true
}

// load decodes a file into v. It returns the hash of its place and its content, or "" if it is missing or broken.
func (r *reader) load(kind, folder, name string, v any) (hash string) {
	path := filepath.Join(folder, name)
	content, err := smallfile.Read(path)
	if err == nil && content == nil {
		return ""
	}
	r.unreadable = r.unreadable || err != nil
	realFolder, _ := filepath.EvalSymlinks(folder)
	target, _ := filepath.EvalSymlinks(path)
	if target != "" && target != filepath.Join(realFolder, name) {
		r.Linked = append(r.Linked, target)
	}
	if err == nil {
		err = decode(content, v)
	}
	if err != nil {
		r.miss(kind, path, "%v", err)
		return ""
	}
	place, _ := filepath.Rel(r.workspace, path) // so that trust outlives a move, and holds in a worktree
	return digest(filepath.ToSlash(place), string(content))
}

// digest hashes texts. Its first line keeps it apart from the hashes of skills, which are stored in the same list.
func digest(texts ...string) string {
	return event.Hash(fmt.Appendf(nil, "another agent's set-up\n%q", texts))
}

var jsonPosition = regexp.MustCompile(`line \d+, column \d+`)

// decode reads JSON that may have comments and trailing commas. Its errors quote no value, which may be a secret.
func decode(content []byte, v any) error {
	if len(bytes.TrimSpace(content)) == 0 {
		return nil
	}
	standard, err := hujson.Standardize(append(slices.Clone(content), '\n')) // a comment must end its line
	if err != nil {
		return fmt.Errorf("it is not valid JSON at %s; mend it", jsonPosition.FindString(err.Error()))
	}
	return unmarshal(standard, v)
}

func unmarshal(content []byte, v any) error {
	err := json.Unmarshal(content, v)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case ok && wrong.Field == "":
		return errors.New("it must be a JSON object; mend it")
	case ok:
		return fmt.Errorf("its %.80s has a value of the wrong type; mend it", strings.ToLower(wrong.Field))
	}
	return err
}

// otherKeys lists the keys of an object, and of the one that it has under inner, that are not among the known.
func otherKeys(object []byte, inner string, known []string) []string {
	var top, nested map[string]json.RawMessage
	_ = json.Unmarshal(object, &top)        // the caller has read it as an object
	_ = json.Unmarshal(top[inner], &nested) // it may be missing
	keys := slices.Sorted(maps.Keys(top))
	for _, key := range slices.Sorted(maps.Keys(nested)) {
		keys = append(keys, inner+"."+key)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(known, key) })
}
