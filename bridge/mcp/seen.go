package mcp

import (
	"context"
	"sync"

	sdkserver "github.com/mark3labs/mcp-go/server"

	"github.com/tenon/tenon/core/tool"
)

// hashes holds, by path, the hash that a client last saw.
type hashes struct{ sync.Map }

func (h *hashes) of(path string) string {
	hash, _ := h.Load(path)
	text, _ := hash.(string)
	return text
}

// client keeps one client's reads from vouching for another's writes.
type client struct {
	ws   *tool.Workspace
	seen hashes
}

func newClient(shared *tool.Workspace) *client {
	c := &client{}
	c.ws = &tool.Workspace{
		Jail: shared.Jail, Sandbox: shared.Sandbox, Secrets: shared.Secrets, Environ: shared.Environ, Kept: shared.Kept, Cache: shared.Cache, Seen: c.seen.of,
	}
	return c
}

// viewOf is the workspace as a request's client has seen it. Clients with no session count as one.
func (s *server) viewOf(ctx context.Context, scope *scope) (*tool.Workspace, *hashes) {
	if session := sdkserver.ClientSessionFromContext(ctx); session != nil {
		if c, ok := s.clients.Load(session.SessionID()); ok {
			return c.(*client).ws, &c.(*client).seen
		}
	}
	return scope.ws, &s.seen
}
