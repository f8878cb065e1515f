package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
)

// Named picks a server by its name, or by the form of it that tools and messages have.
func Named(servers []Server, name string) (Server, bool) {
	i := slices.IndexFunc(servers, func(s Server) bool { return s.Name == name })
	if i < 0 {
		i = slices.IndexFunc(servers, func(s Server) bool { return safeName(s.Name) == name })
	}
	if i < 0 {
		return Server{}, false
	}
	return servers[i], true
}

// Account is the user's login to a remote server.
func (s Server) Account(opts Options) (*oauth.Account, error) {
	if s.URL == "" {
		return nil, errors.New("it has no url, and only a remote server has a sign-in; give a command its key in env")
	}
	return opts.Logins.Account(safeName(s.Name), s.URL)
}

// BeginLogin starts to sign the user in to a server.
func BeginLogin(ctx context.Context, opts Options, server Server) (*oauth.Login, error) {
	account, err := server.Account(opts)
	if err != nil {
		return nil, err
	}
	for name := range server.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return nil, errors.New("its settings have an Authorization header, which is sent in place of a login; remove it")
		}
	}
	// The server's refusal says where to sign in, and for what.
	_, probed := Probe(ctx, opts, "", server)
	login, err := account.Begin(ctx, server.OAuth)
	if errors.Is(err, oauth.ErrNotAsked) && probed != nil {
		return nil, fmt.Errorf("it cannot be used: %w", probed)
	}
	return login, err
}

// Login implements tool.Servers.
func (s *Set) Login(ctx context.Context, name string, show func(address string)) error {
	s.catchUp()
	links := s.all()
	i := slices.IndexFunc(links, func(l *link) bool { return l.isNamed(name) })
	if i < 0 {
		return fmt.Errorf("there is no MCP server %.80q; /mcp lists those of this session", name)
	}
	login, err := BeginLogin(ctx, s.opts, links[i].Server)
	if err == nil {
		show(login.URL)
		err = login.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("MCP server %q: %w", name, err)
	}
	return nil
}

// loginVersion changes when the user signs in to the server, in any process.
func (l *link) loginVersion() string {
	account, err := l.Account(l.opts)
	if err != nil {
		return ""
	}
	return account.Version()
}

// retryAfterLogin connects at once, and waits for that, if the user has signed in since the last attempt failed.
// So the prompt that follows a login has the server's tools.
func (l *link) retryAfterLogin(ctx context.Context) {
	l.mu.Lock()
	due := l.err != nil && l.loginVersion() != l.login
	if due {
		l.retryAt = time.Time{}
		l.failures = 0
		l.told = ""
	}
	l.mu.Unlock()
	if !due {
		return
	}
	ctx, cancel := awake.WithTimeout(ctx, startTimeout)
	defer cancel()
	_ = l.awaitAttempt(ctx) // a slow one goes on by itself
}
