package protocol

import (
	"context"
	"net/http"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/anthropic"
	"github.com/tenon/tenon/protocol/gemini"
	"github.com/tenon/tenon/protocol/internal/wire"
	"github.com/tenon/tenon/protocol/ollama"
	"github.com/tenon/tenon/protocol/openai"
	"github.com/tenon/tenon/protocol/provider"
)

// Client is a model whose server can be asked what others it has.
type Client interface {
	model.Model
	List(ctx context.Context) ([]model.Info, error)
}

// NewClient returns the client for the API in which the provider serves a model.
func NewClient(p provider.Provider, m model.Info) Client { return newClient(p, m, learned{}) }

// learned is what has been found out about a server, beyond a model's figures.
type learned struct {
	refused  *wire.Refusals
	thinking []any // the levels that Ollama has for the model
}

func newClient(p provider.Provider, m model.Info, seen learned) Client {
	if p.Token != nil {
		return tokenClient{p, func(p provider.Provider) Client { return newClient(p, m, seen) }}
	}
	p = p.For(m.ID)
	key, headers := credentials(p)
	options := wire.Options{Body: p.BodyFor(m.ID), IdleTimeout: p.IdleTimeout, Refused: seen.refused}
	switch p.API {
	case provider.Responses:
		return &openai.Responses{
			BaseURL: p.BaseURL, Key: key, Headers: headers, Options: options, Model: m.ID, MaxOutput: m.MaxOutput,
		}
	case provider.Anthropic:
		return &anthropic.Client{
			BaseURL: p.BaseURL, Key: key, Headers: headers, Options: options, Model: m.ID,
			MaxOutput: m.MaxOutput, Vertex: p.Cloud == provider.Vertex,
		}
	case provider.Gemini:
		return &gemini.Client{BaseURL: p.BaseURL, Key: key, Headers: headers, Options: options, Model: m.ID}
	case provider.Ollama:
		return &ollama.Client{
			BaseURL: p.BaseURL, Key: key, Headers: headers, Options: options, Model: m.ID,
			Window: m.Window, MaxOutput: m.MaxOutput, Thinking: seen.thinking,
		}
	default:
		return &openai.Client{
			BaseURL: p.BaseURL, Key: key, Headers: headers, Options: options, Model: m.ID, MaxOutput: m.MaxOutput,
		}
	}
}

// credentials returns the key for the API's own header, or else headers that carry it. The user's headers win.
func credentials(p provider.Provider) (key string, headers map[string]string) {
	if p.KeyHeader == "" || p.Key == "" {
		return p.Key, p.Headers
	}
	keyHeader := http.CanonicalHeaderKey(p.KeyHeader)
	headers = map[string]string{keyHeader: p.Key}
	if keyHeader == provider.Authorization {
		headers = wire.Bearer(p.Key)
	}
	for name, value := range p.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return "", headers
}

// List returns the models that a provider offers. Vertex has no list of those that a project may use,
// and Azure's is of the models that could be deployed, so neither is asked.
func List(ctx context.Context, p provider.Provider) ([]model.Info, error) {
	if p.Cloud == provider.Vertex || p.Cloud == provider.Azure {
		return nil, nil
	}
	return NewClient(p, model.Info{}).List(ctx)
}
