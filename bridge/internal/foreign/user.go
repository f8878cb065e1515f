package foreign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/bridge/internal/smallfile"
	"github.com/tenon/tenon/internal/bom"
	"github.com/tenon/tenon/internal/setup"
)

// maxClaudeState bounds .claude.json, in which Claude Code keeps much besides servers. It is in bytes.
const maxClaudeState = 128 << 20

// UserServers finds the servers that the user has given Claude Code and Codex, and says why any cannot be used.
func UserServers(home string) (servers []Server, left []setup.Item) {
	if home == "" {
		return nil, nil
	}
	r := &reader{}
	dir := setup.UserDir(home, ".claude")
	if dir == filepath.Join(home, ".claude") { // the file is inside that folder only if the folder was moved
		dir = home
	}
	for _, file := range []struct {
		path string
		read func(path string) error
	}{
		{filepath.Join(dir, ".claude.json"), r.readClaudeState},
		{filepath.Join(setup.UserDir(home, ".codex"), "config.toml"), r.readCodex},
	} {
		if err := file.read(file.path); err != nil {
			r.miss("server", file.path, "%v", err)
		}
	}
	return r.Servers, r.Left
}

// addOwn adds a server of the user's, unless there is a reason not to.
func (r *reader) addOwn(s Server, whyNot error) {
	first := slices.IndexFunc(r.Servers, s.SamePlace)
	switch {
	case whyNot != nil:
		r.leaveServer(s.Name, s.Path, whyNot)
	case first >= 0:
		r.leaveShadowed(s.Name, s.Path, r.Servers[first].Path)
	default:
		r.Servers = append(r.Servers, s)
	}
}

// SamePlace reports whether two servers have one name in one project, so that only one can be used.
func (s Server) SamePlace(other Server) bool { return s.Name == other.Name && s.Folder == other.Folder }

func (r *reader) readClaudeState(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > maxClaudeState:
		return fmt.Errorf("it must be an ordinary file of at most %d MiB", maxClaudeState>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	content, err := io.ReadAll(bom.NewReader(f))
	if err != nil {
		return err
	}
	type scope struct{ McpServers map[string]json.RawMessage }
	var state struct {
		scope
		Projects map[string]scope
	}
	if err := unmarshal(content, &state); err != nil {
		return err
	}
	add := func(folder string, entries map[string]json.RawMessage) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			s, err := serverOf(name, path, entries[name])
			s.Name, s.Path, s.Folder = name, path, folder
			r.addOwn(s, err)
		}
	}
	add("", state.McpServers)
	for _, folder := range slices.Sorted(maps.Keys(state.Projects)) {
		add(filepath.Clean(folder), state.Projects[folder].McpServers)
	}
	return nil
}

// codexEntry is a server in Codex's config.toml, where a text has no variables in it.
type codexEntry struct {
	Command, URL, Cwd string
	Args              []string
	Env               map[string]string
	Enabled           *bool
	Headers           map[string]string `toml:"http_headers"`
	HeaderVariables   map[string]string `toml:"env_http_headers"`
	TokenVariable     string            `toml:"bearer_token_env_var"`
	EnabledTools      []string          `toml:"enabled_tools"`
	DisabledTools     []string          `toml:"disabled_tools"`
}

func (r *reader) readCodex(path string) error {
	content, err := smallfile.Read(path)
	if err != nil {
		return err
	}
	var config struct {
		Servers map[string]codexEntry `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(content, &config); err != nil { // which may quote a secret, and so is not shown
		line := 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
		}
		return fmt.Errorf("it cannot be read from line %d on; mend it", line)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		r.addOwn(config.Servers[name].server(name, path))
	}
	return nil
}

func (e codexEntry) server(name, path string) (Server, error) {
	s := Server{
		Name: name, Path: path, Command: literal(e.Command), URL: literal(e.URL), Cwd: literal(e.Cwd),
		Env: map[string]string{}, Headers: map[string]string{},
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, literal(arg))
	}
	for variable, value := range e.Env {
		s.Env[variable] = literal(value)
	}
	for header, value := range e.Headers {
		s.Headers[header] = literal(value)
	}
	for header, variable := range e.HeaderVariables {
		s.Headers[header] = "${env:" + variable + ":-}" // Codex does without one that is not set
	}
	if e.TokenVariable != "" {
		s.Headers["Authorization"] = "Bearer ${env:" + e.TokenVariable + "}"
	}
	s.Tools = slices.DeleteFunc(e.EnabledTools, func(tool string) bool { return slices.Contains(e.DisabledTools, tool) })
	var err error
	switch {
	case e.Enabled != nil && !*e.Enabled:
		err = errOff
	case e.EnabledTools == nil && len(e.DisabledTools) > 0:
		err = errors.New("it has disabled_tools, and tenon can only name the tools to keep; " +
			"define it in tenon's config.toml, with tools")
	}
	return s, cmp.Or(err, s.check())
}
