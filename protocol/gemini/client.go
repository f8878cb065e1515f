// Package gemini is a streaming client for the generateContent API of Google's Gemini.
package gemini

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
)

// Client is one model on one server. It implements model.Model.
type Client struct {
	BaseURL string // up to and including the version, such as https://generativelanguage.googleapis.com/v1beta
	Key     string
	Model   string
	Headers map[string]string // added to every request
	HTTP    *http.Client      // the default one if nil
	Options wire.Options
}

func (c *Client) server() wire.Server {
	apiHeaders := map[string]string{"X-Goog-Api-Key": c.Key}
	return wire.Server{BaseURL: c.BaseURL, APIHeaders: apiHeaders, Headers: c.Headers, HTTP: c.HTTP, Options: c.Options}
}

// Stream implements model.Model.
func (c *Client) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	name := strings.TrimPrefix(c.Model, "models/")
	path := "/models/" + url.PathEscape(name) + ":streamGenerateContent?alt=sse"
	read := func(body io.Reader, emit func(model.Chunk)) (*model.Reply, error) {
		return readStream(body, req.Tools, emit)
	}
	return c.server().Negotiate(ctx, name, func(offer *wire.Offer) wire.Request {
		offered := req
		offered.Messages = offer.History(req.Messages)
		body := newRequest(name, offered)
		body.Config.Thinking = thinkingFor(name, req.Effort, offer)
		return wire.Request{Path: path, Body: body, Read: read}
	})
}

// List returns the models that can chat.
func (c *Client) List(ctx context.Context) ([]model.Info, error) {
	type page struct {
		Models []struct {
			Name      string   `json:"name"`
			Window    int      `json:"inputTokenLimit"`
			MaxOutput int      `json:"outputTokenLimit"`
			Methods   []string `json:"supportedGenerationMethods"`
		}
		Next string `json:"nextPageToken"`
	}
	var models []model.Info
	readPage := func(p page) (next string) {
		for _, m := range p.Models {
			id := strings.TrimPrefix(m.Name, "models/")
			if id != "" && slices.Contains(m.Methods, "generateContent") && !forMedia(id) {
				models = append(models, model.Info{ID: id, Window: m.Window, MaxOutput: m.MaxOutput})
			}
		}
		return p.Next
	}
	if err := wire.Pages(ctx, c.server(), "/models?pageSize=1000", "pageToken", readPage); err != nil {
		return nil, err
	}
	return models, nil
}

// forMedia reports whether a model makes sound or pictures. It goes by the name, since the listing does not say.
func forMedia(id string) bool {
	mediaWords := []string{"tts", "audio", "transcribe", "image", "banana", "lyria"}
	return slices.ContainsFunc(mediaWords, func(word string) bool {
		return strings.Contains(id, word)
	})
}
