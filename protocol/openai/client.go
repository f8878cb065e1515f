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
	firstPatience = 10 * time.Minute // for the first token; a local model may have to load and read a long prompt
	idlePatience  = 5 * time.Minute  // between tokens; some servers hold back a whole call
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
		err = readStream(stream, func(piece model.Chunk) bool {
			silence.Stop() // the time that the caller takes is not the server's
			defer silence.Reset(idlePatience)
			return piece == (model.Chunk{}) || yield(piece, nil)
		})
		if err != nil {
			yield(model.Chunk{}, fmt.Errorf("%w; send /continue to try again", cmp.Or(context.Cause(ctx), err)))
		}
	}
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
	var value any
	_ = json.Unmarshal(body, &value) // what is not JSON is given as it is
	text := cmp.Or(strings.Join(messages(value), ": "), string(body))
	return fmt.Sprintf("%.1000s", cmp.Or(strings.Join(strings.Fields(text), " "), "no reason given"))
}

func messages(value any) (found []string) {
	switch value := value.(type) {
	case string:
		if value != "" {
			found = []string{value}
		}
	case []any:
		for _, item := range value {
			found = append(found, messages(item)...)
		}
	case map[string]any:
		for _, key := range []string{"error", "message", "detail", "metadata", "raw"} {
			found = append(found, messages(value[key])...)
		}
	}
	return found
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
