package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/tmaxmax/go-sse"
)

const (
	endpointTimeout = 10 * time.Second
	// acceptTimeout is how long a message holds up the next. Some servers accept a call only once it has ended.
	acceptTimeout = time.Second
)

var errNoMCP = errors.New("it answers as neither a Streamable HTTP server nor an SSE one; check its url")

// eventStream is the HTTP+SSE transport of MCP 2024-11-05: messages come as the events of one long GET, and go as
// POSTs to an endpoint that the first event names. It is made to look like a pair of pipes, since mcp-go's own
// transport for it drops a server's pings and elicitations, and leaves calls waiting when the stream ends.
type eventStream struct {
	life     context.Context
	end      context.CancelFunc
	client   *http.Client
	headers  map[string]string
	endpoint *url.URL
	received *io.PipeWriter // a line for each message
}

// openSSE waits within ctx for the endpoint. The stream lasts until the transport is closed.
func (c *conn) openSSE(ctx context.Context, s Server, client *http.Client, opts Options) (transport.Interface, error) {
	lines, received := io.Pipe()
	stream := &eventStream{client: client, headers: s.Headers, received: received}
	stream.life, stream.end = context.WithCancel(context.Background())
	opened := make(chan error, 2) // nil at the endpoint, and then why the stream ended
	go func() {
		err := stream.read(s.URL, func() { opened <- nil })
		c.broken.Store(true)
		received.Close()
		opened <- err
	}()
	var err error
	select {
	case err = <-opened:
	case <-time.After(endpointTimeout):
		err = errNoMCP
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		stream.Close()
		return nil, c.cause(err)
	}
	return newPipeWire(lines, stream, opts), nil
}

// read passes each message on as a line, until the stream ends. It never returns nil.
func (s *eventStream) read(address string, opened func()) error {
	resp, err := s.send(http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%w (status %d)", errNoMCP, resp.StatusCode)
	}
	for event, err := range sse.Read(resp.Body, &sse.ReadConfig{MaxEventSize: maxMessage}) {
		switch {
		case err != nil:
		case event.Type == "endpoint" && s.endpoint == nil:
			s.endpoint, err = resp.Request.URL.Parse(strings.TrimSpace(event.Data)) // the client keeps to the origin
			if err == nil {
				opened()
			}
		case s.endpoint != nil && (event.Type == "message" || event.Type == ""):
			_, err = io.WriteString(s.received, strings.ReplaceAll(event.Data, "\n", " ")+"\n")
		}
		if err != nil {
			return err
		}
	}
	return errNoMCP
}

// Write posts one message, which is what mcp-go writes at a time.
func (s *eventStream) Write(message []byte) (int, error) {
	body := bytes.Clone(message)
	accepted := make(chan error)
	waiting, stop := context.WithTimeout(context.Background(), acceptTimeout)
	defer stop()
	go func() {
		err := s.post(body)
		select {
		case accepted <- err:
		case <-waiting.Done():
			if err != nil {
				s.Close() // which is the one way left to tell the call that no answer will come
			}
		}
	}()
	select {
	case err := <-accepted:
		if err != nil {
			return 0, err
		}
	case <-waiting.Done():
	}
	return len(message), nil
}

func (s *eventStream) post(message []byte) error {
	resp, err := s.send(http.MethodPost, s.endpoint.String(), message)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return errNoSession
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("it answered with status %d", resp.StatusCode)
	}
	return nil
}

func (s *eventStream) send(method, address string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(s.life, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if method == http.MethodGet {
		req.Header.Set("Accept", "text/event-stream")
	} else {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range s.headers {
		req.Header.Set(name, value)
	}
	return s.client.Do(req)
}

// Close ends the stream, and any message on its way.
func (s *eventStream) Close() error {
	s.end()
	return s.received.Close()
}
