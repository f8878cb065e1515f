package openai

import (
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
	var listing struct {
		Data []struct {
			ID            string `json:"id"`
			ContextLength int    `json:"context_length"`
			ContextWindow int    `json:"context_window"`
			MaxModelLen   int    `json:"max_model_len"`
			Meta          struct {
				Context int `json:"n_ctx"`
				Trained int `json:"n_ctx_train"`
			} `json:"meta"`
		} `json:"data"`
	}
	if err := json.NewDecoder(io.LimitReader(body, maxListing)).Decode(&listing); err != nil {
		return nil, fmt.Errorf("its list of models cannot be read (%w); check the base URL", err)
	}
	var models []Listed
	other := []string{"embed", "whisper", "tts", "dall-e", "moderation", "transcribe", "realtime", "image", "audio"}
	for _, m := range listing.Data {
		if !slices.ContainsFunc(other, func(word string) bool { return strings.Contains(m.ID, word) }) {
			models = append(models, Listed{m.ID, cmp.Or(m.ContextLength, m.ContextWindow, m.MaxModelLen, m.Meta.Context, m.Meta.Trained)})
		}
	}
	return models, nil
}
