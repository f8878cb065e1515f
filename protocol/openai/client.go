// Package openai is a streaming client for the Chat Completions API, which
// OpenAI, llama.cpp, Ollama and most other servers speak.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/version"
)

const (
	firstPatience = 10 * time.Minute // for the first event; a local model may have to load and read a long prompt
	idlePatience  = 5 * time.Minute  // between events; some servers hold back a whole call
	maxErrorBody  = 64 << 10
)

// Client is one model on one server. It implements model.Model.
type Client struct {
	BaseURL string // up to and including the version, such as https://api.openai.com/v1
	Key     string
	Model   string
	HTTP    *http.Client // the default one if nil
}

// Stream implements model.Model.
func (c *Client) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(firstPatience, func() { cancel(errors.New("the server went silent")) })
		defer silence.Stop()
		body, err := json.Marshal(c.request(req))
		if err != nil {
			yield(model.Chunk{}, err)
			return
		}
		stream, err := c.do(ctx, http.MethodPost, "/chat/completions", body)
		if err != nil {
			yield(model.Chunk{}, err)
			return
		}
		defer stream.Close()
		if err := readStream(&watched{stream, silence}, yield); err != nil {
			yield(model.Chunk{}, fmt.Errorf("%w; send /continue to try again", cmp.Or(context.Cause(ctx), err)))
		}
	}
}

// watched restarts a timer whenever bytes arrive.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.timer.Reset(idlePatience)
	return n, err
}

func (c *Client) do(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.BaseURL, "/")+path, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return nil, errors.New("its base URL is no URL; write it like http://localhost:8080/v1")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "tenon/"+version.Number)
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			return nil, fmt.Errorf(`cannot reach %s (%w); start the server, or run "tenon login" to choose another`, req.URL.Host, op.Err)
		} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the URL may hold a password
		}
		return nil, fmt.Errorf("%s did not answer (%w); send /continue to try again", req.URL.Host, cmp.Or(context.Cause(ctx), err))
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status alone will do
	return nil, fmt.Errorf("%s answered %s: %s; %s", req.URL.Host, resp.Status, strings.TrimRight(explain(said), "."), advice(resp.StatusCode))
}

// explain finds the message in any of the shapes that servers give an error.
func explain(body []byte) string {
	var shape struct{ Error, Message, Detail json.RawMessage }
	var text string
	switch trimmed := bytes.Trim(body, "[] \r\n"); {
	case json.Unmarshal(trimmed, &text) == nil:
	case json.Unmarshal(trimmed, &shape) == nil && len(shape.Error)+len(shape.Message)+len(shape.Detail) > 0:
		return explain([]byte(cmp.Or(string(shape.Error), string(shape.Message), string(shape.Detail))))
	default:
		text = string(body)
	}
	return fmt.Sprintf("%.1000s", cmp.Or(strings.Join(strings.Fields(text), " "), "no reason given"))
}

func advice(status int) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return `check the key, or run "tenon login"`
	case http.StatusNotFound:
		return "check the model's name and the base URL"
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return "choose another model, or send /undo to take the turn back"
	}
	return "send /continue to try again"
}
