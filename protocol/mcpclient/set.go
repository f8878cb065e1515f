// Package mcpclient gives a session the tools, prompts and resources of MCP servers. A server that is slow, noisy or
// dead costs only its own, and the user is told which. Of core it imports only the vocabulary.
package mcpclient

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
)

// startTimeout is how long the first prompt waits for servers that are starting,
// and any step for a list of tools that has changed.
const startTimeout = 5 * time.Second

// Server says how to reach a server: by Command over stdio, or by URL over Streamable HTTP or SSE.
type Server struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
	Dir     string // where Command starts, if not in the set's folder
	URL     string
	Headers map[string]string
	OAuth   oauth.Client
	// ReadOnly names the tools that the user says only read; "*" is all of them.
	// What a server says of its own tools is not taken on trust.
	ReadOnly []string
	// Tools, unless it is nil, names the only tools that are used. A name that ends in * is all that begin so.
	Tools []string
}

// Options is what a set's servers share.
type Options struct {
	Environ func() []string // what commands inherit
	Log     *slog.Logger
	Logins  oauth.Store
}

// Set is a session's servers. It implements tool.Servers.
type Set struct {
	opts Options
	life context.Context
	stop context.CancelFunc

	updating sync.Mutex // keeps an older list of wanted servers from being started after a newer one
	wanted   Wanted
	closing  sync.WaitGroup // of the links that are no longer wanted

	mu      sync.Mutex // Start may come at any time
	links   []*link    // replaced as a whole, and never changed
	waitEnd time.Time  // zero until Tools is first called after a server was added
}

// Wanted lists the servers that a set is to have now, with the folder in which commands start.
type Wanted func() (dir string, servers []Server, err error)

// New makes a set that is empty until Start or Follow is called.
func New(opts Options) *Set {
	s := &Set{opts: opts}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Follow starts the servers that are wanted. It asks again whenever the set is used, so that
// a server comes and goes with its settings and with the user's trust.
func (s *Set) Follow(wanted Wanted) error {
	s.updating.Lock()
	s.wanted = wanted
	s.updating.Unlock()
	return s.Update()
}

// Update starts and ends servers, so that the set has those that it follows. After an error it stays as it is.
func (s *Set) Update() error {
	s.updating.Lock()
	defer s.updating.Unlock()
	if s.wanted == nil {
		return nil
	}
	dir, servers, err := s.wanted()
	if err == nil {
		s.Start(dir, servers)
	}
	return err
}

// catchUp is Update for a caller whose session reports settings that cannot be read.
func (s *Set) catchUp() { _ = s.Update() }

// Start connects to the servers side by side, and waits for none. Commands start in dir.
// A later call leaves those running that are the same, and ends the others.
func (s *Set) Start(dir string, servers []Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return
	}
	var links []*link
	taken, started := map[string]bool{}, map[string]bool{}
	for _, l := range s.links {
		if !slices.ContainsFunc(servers, func(server Server) bool { return reflect.DeepEqual(server, l.Server) }) {
			l.stop()
			s.closing.Go(l.close)
			continue
		}
		links = append(links, l)
		taken[l.prefix] = true
		started[l.Name] = true
	}
	for _, server := range servers {
		if started[server.Name] {
			continue
		}
		s.waitEnd = time.Time{}
		prefix := safeName(server.Name)
		for n := 2; taken[prefix]; n++ {
			prefix = fmt.Sprint(safeName(server.Name), n)
		}
		l := &link{Server: server, prefix: prefix, opts: s.opts, dir: dir}
		l.life, l.stop = context.WithCancel(s.life)
		l.questions.server = server.Name
		taken[prefix] = true
		links = append(links, l)
		l.connect()
	}
	s.links = links
}

// all lists the servers that the set has now.
func (s *Set) all() []*link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links
}

// startDeadline is when to stop waiting for servers that are starting.
func (s *Set) startDeadline() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waitEnd.IsZero() {
		s.waitEnd = time.Now().Add(startTimeout)
	}
	return s.waitEnd
}

// Tools implements tool.Source.
func (s *Set) Tools(ctx context.Context) (tools []*tool.Tool, problems []string) {
	s.catchUp()
	starting, cancel := context.WithDeadline(ctx, s.startDeadline())
	defer cancel()
	taken := map[string]bool{}
	for _, l := range s.all() {
		l.retryAfterLogin(ctx)
		_ = l.awaitAttempt(starting) // a slow one goes on by itself
		l.refresh(ctx)
		if ctx.Err() != nil {
			return nil, nil
		}
		offered, problem := l.offer()
		if problem != "" {
			problems = append(problems, fmt.Sprintf("MCP server %q %s", l.Name, problem))
		}
		for _, t := range offered {
			if !taken[t.Name] {
				taken[t.Name] = true
				tools = append(tools, t)
			}
		}
	}
	return tools, problems
}

// Close ends every server that the set started.
func (s *Set) Close() {
	s.stop()
	var all sync.WaitGroup
	for _, l := range s.all() {
		all.Go(l.close)
	}
	all.Wait()
	s.closing.Wait()
}
