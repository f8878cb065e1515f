package settings

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/permissions"
)

// addForeign reads the servers and the allow rules of other agents, and adds the rules that are trusted.
func (s *Settings) addForeign(p *Project, workspace string) error {
	taken := map[string]string{}
	for _, own := range []struct {
		path    string
		servers map[string]MCPServer
	}{{s.UserFile(), s.user.Servers}, {p.File, p.accepted.Servers}} {
		for name, server := range own.servers {
			if server.Command+server.URL != "" {
				taken[name] = own.path
			}
		}
	}
	login, _ := s.Credentials().Read() // a damaged login is reported when a model is needed
	// Those of one project are stored after those for all, and take their names.
	for _, server := range slices.Backward(login.Servers) {
		if taken[server.Name] == "" && holdsIn(server, workspace) {
			taken[server.Name] = s.Credentials().File()
			p.Imported = append(p.Imported, server)
		}
	}

	p.Foreign = s.foreign.Read(workspace, s.Home, taken)
	for _, rules := range p.Foreign.Rules {
		if !p.Trusts(rules.Digest) {
			continue
		}
		allowed := file{Allow: rules.Allow()}
		if err := p.addRules(allowed, rules.Path, ""); err != nil {
			return err
		}
		p.inherited = append(p.inherited, inheritedRules{path: rules.Path, rules: allowed})
	}
	return s.guardForeign(p)
}

// guardForeign has the agent ask before it changes what trust rests on. The files of the set-up are startup files by
// their names. That says nothing of where a link leads, or of an envFile, which can make a server run any code.
func (s *Settings) guardForeign(p *Project) error {
	targets := slices.Clone(p.Foreign.Linked)
	scope := foreign.Scope{Workspace: p.Workspace, Home: s.Home, Getenv: os.Getenv}
	for _, server := range slices.Concat(p.Imported, p.Foreign.Servers) {
		if server.EnvFile != "" && p.Runs(server) {
			targets = append(targets, server.EnvPath(scope))
		}
	}
	for _, target := range targets {
		guard := file{Ask: []string{"write:*(" + permissions.EscapeGlob(filepath.ToSlash(target)) + ")"}}
		if err := p.addRules(guard, "a file that another agent's set-up leads to", ""); err != nil {
			return err
		}
	}
	return nil
}

// holdsIn reports whether a server of the user's is for every project, or for the one that a workspace is in.
func holdsIn(server foreign.Server, workspace string) bool {
	return server.Folder == "" || slices.Contains(append(parentConfigDirs(workspace, nil), workspace), server.Folder)
}

// Trusts reports whether the user has trusted a server or a file's rules, given its digest.
func (p *Project) Trusts(digest string) bool {
	return slices.Contains(p.Choices.TrustedFiles(), digest)
}

// Runs reports whether a server is trusted, or is the user's own, which has no digest.
func (p *Project) Runs(server foreign.Server) bool {
	return server.Digest == "" || p.Trusts(server.Digest)
}

// WaitsForTrust reports whether trust would turn on any settings, servers or rules that are off now.
func (p *Project) WaitsForTrust() bool { return len(p.Ignored) > 0 || len(p.Waiting()) > 0 }

// Waiting lists the files of other agents in which something waits for trust.
func (p *Project) Waiting() (paths []string) {
	for _, server := range p.Foreign.Servers {
		if !p.Trusts(server.Digest) {
			paths = append(paths, server.Path)
		}
	}
	for _, rules := range p.Foreign.Rules {
		if !p.Trusts(rules.Digest) {
			paths = append(paths, rules.Path)
		}
	}
	return slices.Compact(paths)
}
