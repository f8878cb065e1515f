package foreign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	claudeServers = ".mcp.json"
	maxServers    = 100 // in one file
)

// Server is an MCP server as another agent's file has it, with its variables not yet filled in.
// Those that "tenon login" takes over are stored under these JSON names.
type Server struct {
	Name string `json:"name"`
	Path string `json:"from"` // the file that has it
	// Folder is the project that it belongs to. It is empty for a server that the user has everywhere.
	Folder  string            `json:"folder,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	EnvFile string            `json:"env_file,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Tools   []string          `json:"tools,omitempty"` // unless it is nil, the only ones that are used
	OAuth   OAuth             `json:"oauth,omitzero"`

	Digest  string   `json:"-"`
	Ignored []string `json:"-"` // the keys of its entry that tenon has no use for
	inputs  []input
}

// input is a value that VS Code would ask the user for.
type input struct {
	ID       string
	Default  text
	Password bool
}

// text is a string for which people also write a number, true, false or null.
type text string

func (t *text) UnmarshalJSON(content []byte) error {
	if strings.ContainsRune(`"{[n`, rune(content[0])) {
		return json.Unmarshal(content, (*string)(t))
	}
	*t = text(content)
	return nil
}

func plainMap(texts map[string]text) map[string]string {
	values := map[string]string{}
	for name, value := range texts {
		values[name] = string(value)
	}
	return values
}

// entry is a server in the JSON that Claude Code, VS Code and Cursor have in common.
type entry struct {
	Type, Command, URL, Cwd, EnvFile string
	Args                             []text
	Env, Headers                     map[string]text
	Tools                            []string
	Disabled                         bool
	OAuth                            oauthEntry
}

var (
	entryKeys = []string{
		"type", "command", "url", "cwd", "envFile", "args", "env", "headers", "tools", "disabled", "description",
		"oauth", "oauth.clientId", "oauth.callbackPort", "oauth.scopes",
	}
	transports = []string{"", "stdio", "local", "http", "streamable-http", "streamableHttp", "sse"}

	errOff    = errors.New("it is turned off")
	errItself = errors.New("it is tenon itself, whose tools a session has already")
)

func serverOf(name, path string, content json.RawMessage) (Server, error) {
	var e entry
	if err := unmarshal(content, &e); err != nil {
		return Server{}, err
	}
	s := Server{
		Name: name, Path: path, Command: e.Command, Env: plainMap(e.Env), EnvFile: e.EnvFile, Cwd: e.Cwd,
		URL: e.URL, Headers: plainMap(e.Headers), Tools: e.Tools, OAuth: e.OAuth.client(),
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, string(arg))
	}
	s.Ignored = otherKeys(content, "oauth", entryKeys)
	switch {
	case e.Disabled:
		return s, errOff
	case !slices.Contains(transports, e.Type):
		return s, fmt.Errorf("its type is %.40q, and tenon has only stdio, http and sse", e.Type)
	}
	return s, s.check()
}

func (s Server) check() error {
	program := strings.TrimSuffix(filepath.Base(s.Command), ".exe")
	switch {
	case s.Name == "":
		return errors.New("it has no name; give it one")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("it must have either a command or a url; mend it")
	case program == "tenon" || program == "tenon-mcp":
		return errItself
	case s.Tools != nil && len(s.Tools) == 0:
		return errOff
	}
	return nil
}

// leaveServer notes why a server is not used.
func (r *reader) leaveServer(name, path string, why error) {
	note := r.miss
	if errors.Is(why, errOff) || errors.Is(why, errItself) {
		note = r.leave
	}
	note("server", path, "%.80q: %v", name, why)
}

// leaveShadowed notes a server whose name the file first has already.
func (r *reader) leaveShadowed(name, path, first string) {
	r.leave("server", path, "%.80q: the one of that name in %s comes first", name, first)
}

func (r *reader) readServers(folder, file string) {
	var content struct {
		McpServers, Servers map[string]json.RawMessage
		Inputs              []input
	}
	path := filepath.Join(folder, file)
	hash := r.load("server", folder, file, &content)
	if hash == "" {
		return
	}
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, content.Servers)
	maps.Copy(entries, content.McpServers)
	switch {
	case content.Servers == nil && content.McpServers == nil:
		r.miss("server", path, `it has no "mcpServers" and no "servers"; put the servers under one of those keys`)
	case len(entries) > maxServers:
		r.miss("server", path, "it has over %d servers, which is the limit; remove some", maxServers)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s, err := serverOf(name, path, entries[name])
		if file == claudeServers && slices.Contains(r.disabled, name) {
			err = cmp.Or(err, fmt.Errorf("%w by disabledMcpjsonServers", errOff))
		}
		if err != nil {
			r.leaveServer(name, path, err)
			continue
		}
		if first, taken := r.taken[name]; taken {
			r.leaveShadowed(name, path, first)
			continue
		}
		r.taken[name] = path
		s.Folder = folder
		s.inputs = content.Inputs
		// Each has its own digest, so one that was left out when the file was trusted does not start unseen later.
		s.Digest = digest(hash, "server", name)
		r.Servers = append(r.Servers, s)
	}
}
