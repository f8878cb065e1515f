package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/internal/version"
)

const (
	maxMessage  = 64 << 20               // bytes
	exitTimeout = 500 * time.Millisecond // between closing a server's input and signalling it
	keptStderr  = 2 << 10                // bytes
)

var errTooLong = fmt.Errorf("it sent a message over the limit of %d MiB", maxMessage>>20)

// conn is one run of a server.
type conn struct {
	client    *client.Client
	hello     *mcp.InitializeResult
	started   time.Time
	process   *child.Process // nil over HTTP
	stdout    *os.File
	stderr    child.Tail
	broken    atomic.Bool
	overLimit atomic.Bool // it sent a message past the limit
	stale     atomic.Bool // it said that its tools or prompts have changed
}

// dial connects in one way, and goes on to the next if the server turns that down.
func (l *link) dial(ctx context.Context, way handshake) (*conn, error) {
	legacy := way != currentHandshake
	c := &conn{started: time.Now(), stderr: child.Tail{Size: keptStderr}}
	wire, err := c.open(ctx, l.Server, l.dir, l.opts, way)
	if err != nil {
		return nil, err
	}
	c.client = client.NewClient(wire, client.WithElicitationHandler(&l.questions))
	if legacy {
		client.WithLegacyProtocolOnly()(c.client) //nolint:staticcheck // most servers know only the legacy protocol
	}
	c.client.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged || n.Method == mcp.MethodNotificationPromptsListChanged {
			c.stale.Store(true)
		}
	})
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "tenon", Version: version.Number}
	hello.Params.Capabilities.Elicitation = &mcp.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}
	err = c.client.Start(l.life)
	if err == nil {
		c.hello, err = c.client.Initialize(ctx, hello)
	}
	if err != nil {
		_, lost := errors.AsType[*transport.Error](err)
		c.close()
		turnedDown := errors.Is(err, transport.ErrLegacySSEServer) || way == legacyHandshake && !lost
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if turnedDown {
			return l.dial(ctx, way+1)
		}
		return nil, c.cause(err)
	}
	if !legacy {
		// The current protocol sends changes only to subscribers. This ends with the connection.
		changes := mcp.SubscriptionFilter{ToolsListChanged: true, PromptsListChanged: true}
		go func() { _ = c.client.Listen(l.life, changes) }()
	}
	return c, nil
}

// open makes the transport that the server's settings call for.
func (c *conn) open(ctx context.Context, s Server, dir string, opts Options, way handshake) (transport.Interface, error) {
	switch {
	case s.URL != "":
		return c.openRemote(ctx, s, opts, way)
	case s.Command != "":
		return c.openStdio(s, dir, opts)
	}
	return nil, errors.New("it needs a command for stdio, or a URL for Streamable HTTP or SSE, " +
		"which are the transports that tenon has")
}

func (c *conn) openStdio(s Server, dir string, opts Options) (transport.Interface, error) {
	env := slices.Clone(opts.Environ())
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err == nil {
		defer theirOut.Close()
		argv := append([]string{s.Command}, s.Args...)
		spec := child.Spec{
			Argv: argv, Dir: cmp.Or(s.Dir, dir), Env: env, Stdin: theirIn, Stdout: theirOut, Stderr: &c.stderr,
		}
		c.process, err = child.Start(spec)
	}
	c.stdout = stdout
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	return newPipeWire(&lineLimiter{in: stdout, over: &c.overLimit}, stdin, opts), nil
}

func (c *conn) dead() bool {
	if c.process != nil {
		select {
		case <-c.process.Done():
			return true
		default:
		}
	}
	return c.broken.Load()
}

// cause adds to an error the last few lines that the server printed.
func (c *conn) cause(err error) error {
	if c.overLimit.Load() {
		err = errTooLong
	} else if errors.Is(err, transport.ErrTransportClosed) {
		err = errors.New("it stopped")
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold a key
	}
	if last := c.stderr.String(); last != "" {
		lines := strings.Split(last, "\n")
		return fmt.Errorf("%w, after printing %q", err, strings.Join(lines[max(len(lines)-5, 0):], "\n"))
	}
	return err
}

// close ends the server's input, then sends TERM to its whole tree, then KILL.
func (c *conn) close() {
	_ = c.client.Close() // there is nothing more to ask of it
	if c.process != nil {
		ctx, cancel := context.WithTimeout(context.Background(), exitTimeout)
		defer cancel()
		_, _ = c.process.Wait(ctx)
		c.stdout.Close()
	}
}

// lineLimiter fails at a line that the transport would otherwise buffer without end.
type lineLimiter struct {
	in   io.Reader
	run  int          // bytes since the last newline
	over *atomic.Bool // since the transport passes on no error
}

func (r *lineLimiter) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	r.run += n
	if r.run > maxMessage {
		r.over.Store(true)
		return 0, errTooLong
	}
	if i := bytes.LastIndexByte(p[:n], '\n'); i >= 0 {
		r.run = n - i
	}
	return n, err
}
