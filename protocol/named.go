package protocol

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/provider"
)

// namedModel is a client with what is known of its model. It implements model.Described.
type namedModel struct {
	models   *Models
	provider provider.Provider
	id       string
}

func (n namedModel) Info(ctx context.Context) model.Info { return n.models.Info(ctx, n.provider, n.id) }

// client is for a request for a reply.
func (n namedModel) client(ctx context.Context) Client {
	info := n.Info(ctx)
	seen := learned{refused: &n.models.refused}
	if n.provider.For(n.id).API != provider.Anthropic {
		// Only that API needs a limit. Others count one against the window or the rate limit, so they get only the user's.
		info.MaxOutput = n.models.override(n.provider, n.id).MaxOutput
	}
	if n.provider.API == provider.Ollama {
		setup := n.models.setUpOllama(ctx, n.provider, n.id)
		seen.thinking = setup.Thinking
		info.Window = 0
		if setup.Ask {
			info.Window = setup.Window
		}
	}
	return newClient(n.provider, info, seen)
}

// Stream adds the window and the cost to the usage.
func (n namedModel) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		api := n.provider.For(n.id).API
		noLogprobs := api == provider.Responses || api == provider.Anthropic || api == provider.Gemini
		if req.Scoring && noLogprobs {
			yield(model.Chunk{}, errors.ErrUnsupported)
			return
		}
		for chunk, err := range n.client(ctx).Stream(ctx, req) {
			if reply := chunk.Reply; reply != nil && reply.Usage.Input > 0 {
				info := n.Info(ctx) // the provider's list may have come meanwhile
				reply.Usage.Window = info.Window
				reply.Usage.Cost = cmp.Or(reply.Usage.Cost, cost(reply.Usage, info.Price))
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}
