package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const maxListing = 16 << 20 // bytes

// Listed is a model that a server offers.
type Listed struct {
	ID     string
	Window int // tokens; zero if the server does not say
}

// List returns the server's models, without those whose names show that they cannot chat.
func (c *Client) List(ctx context.Context) ([]Listed, error) {
	body, err := c.do(ctx, http.MethodGet, "/models", nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxListing))
	if err != nil {
		return nil, fmt.Errorf("its list of models cannot be read (%w); check the base URL", err)
	}
	var listing struct{ Data json.RawMessage }
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		listing.Data = data
	} else if json.Unmarshal(data, &listing) != nil || listing.Data == nil {
		return nil, fmt.Errorf("it sent no list of models: %.200s; check the base URL", explain(data))
	}
	var entries []struct {
		ID            string `json:"id"`
		ContextLength int    `json:"context_length"`
		ContextWindow int    `json:"context_window"`
		MaxModelLen   int    `json:"max_model_len"`
		Meta          struct {
			Context int `json:"n_ctx"`
			Trained int `json:"n_ctx_train"`
		} `json:"meta"`
	}
	_ = json.Unmarshal(listing.Data, &entries) // a field of another type costs only itself
	var models []Listed
	other := []string{"embed", "rerank", "whisper", "tts", "dall-e", "moderation", "transcribe", "realtime", "image", "audio"}
	for _, m := range entries {
		if m.ID != "" && !slices.ContainsFunc(other, func(word string) bool { return strings.Contains(strings.ToLower(m.ID), word) }) {
			models = append(models, Listed{m.ID, cmp.Or(m.ContextLength, m.ContextWindow, m.MaxModelLen, m.Meta.Context, m.Meta.Trained)})
		}
	}
	return models, nil
}
