package mcpclient

import (
	"bytes"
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
	maxMessage   = 64 << 20               // bytes
	exitPatience = 500 * time.Millisecond // between closing a server's input and signalling it
	keptStderr   = 2 << 10                // bytes
)

var errTooLong = fmt.Errorf("it sent a message over the limit of %d MiB", maxMessage>>20)

// conn is one run of a server.
type conn struct {
	client  *client.Client
	born    time.Time
	process *child.Process // nil over HTTP
	stdout  *os.File
	stderr  child.Tail
	broken  atomic.Bool
	flooded atomic.Bool // it sent a message past the limit
	stale   atomic.Bool // it said that its tools have changed
}

// dial shakes hands the old way first: many servers exit on any other first
// message, and one that knows only the new way refuses at once, with any code.
func (l *link) dial(ctx context.Context, old bool) (*conn, error) {
	c := &conn{born: time.Now(), stderr: child.Tail{Size: keptStderr}}
	wire, err := c.open(l.Server, l.dir, l.opts, old)
	if err != nil {
		return nil, err
	}
	if c.client = client.NewClient(wire); old {
		client.WithLegacyProtocolOnly()(c.client) //nolint:staticcheck // most servers know only the old way
	}
	c.client.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged {
			c.stale.Store(true)
		}
	})
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "tenon", Version: version.Number}
	if err = c.client.Start(l.life); err == nil {
		_, err = c.client.Initialize(ctx, hello)
	}
	if err != nil {
		_, lost := errors.AsType[*transport.Error](err)
		if c.close(); ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if old && (!lost || errors.Is(err, transport.ErrLegacySSEServer)) {
			return l.dial(ctx, false)
		}
		return nil, c.cause(err)
	}
	if !old {
		// The new way sends changes only to those who ask. This ends with the connection.
		go func() { _ = c.client.Listen(l.life, mcp.SubscriptionFilter{ToolsListChanged: true}) }()
	}
	return c, nil
}

func (c *conn) open(s Server, dir string, opts Options, old bool) (transport.Interface, error) {
	if s.URL != "" {
		wire, err := transport.NewStreamableHTTP(s.URL, transport.WithHTTPHeaders(s.Headers),
			transport.WithHTTPLogger(opts.Log), transport.WithHTTPMaxMessageBytes(maxMessage))
		if err != nil {
			return nil, c.cause(err)
		} else if old {
			transport.WithContinuousListening()(wire)                                 //nolint:staticcheck // how the old way tells of changes
			transport.WithContinuousListeningBackoff(firstBackoff, time.Minute)(wire) //nolint:staticcheck // likewise
		}
		return httpWire{wire}, nil
	} else if s.Command == "" {
		return nil, errors.New("it needs a command for stdio or a URL for Streamable HTTP, which are the transports that tenon has")
	}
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
		c.process, err = child.Start(child.Spec{Argv: argv, Dir: dir, Env: env, Stdin: theirIn, Stdout: theirOut, Stderr: &c.stderr})
	}
	if c.stdout = stdout; err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	wire := transport.NewIO(&shortLines{in: stdout, over: &c.flooded}, stdin, nil)
	transport.WithCommandLogger(opts.Log)(wire)
	return pipeWire{wire}, nil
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
	if c.flooded.Load() {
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
		ctx, cancel := context.WithTimeout(context.Background(), exitPatience)
		defer cancel()
		_, _ = c.process.Wait(ctx)
		c.stdout.Close()
	}
}

// shortLines fails at a line that the transport would otherwise buffer without end.
type shortLines struct {
	in   io.Reader
	run  int
	over *atomic.Bool // since the transport passes on no error
}

func (r *shortLines) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	if r.run += n; r.run > maxMessage {
		r.over.Store(true)
		return 0, errTooLong
	}
	if i := bytes.LastIndexByte(p[:n], '\n'); i >= 0 {
		r.run = n - i
	}
	return n, err
}
