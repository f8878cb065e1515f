package assemble

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/anthropic"
	"github.com/tenon/tenon/protocol/gemini"
	"github.com/tenon/tenon/protocol/ollama"
	"github.com/tenon/tenon/protocol/openai"
)

// ollamaWindow is the most tokens that Ollama is asked to make room for, unless the
// settings say otherwise. It reserves the memory for all of them at once.
const ollamaWindow = 32 << 10

// Lister is a model whose server can be asked what others it has.
type Lister interface {
	model.Model
	List(ctx context.Context) ([]model.Info, error)
}

// Client reaches a provider's model over the provider's wire.
func Client(p settings.Provider, m model.Info) Lister {
	switch p.API {
	case settings.Responses:
		return &openai.Responses{BaseURL: p.BaseURL, Key: p.Key, Headers: p.Headers, Model: m.ID}
	case settings.Anthropic:
		return &anthropic.Client{BaseURL: p.BaseURL, Key: p.Key, Headers: p.Headers, Model: m.ID, MaxOutput: m.MaxOutput}
	case settings.Gemini:
		return &gemini.Client{BaseURL: p.BaseURL, Key: p.Key, Headers: p.Headers, Model: m.ID}
	case settings.Ollama:
		return &ollama.Client{BaseURL: p.BaseURL, Key: p.Key, Headers: p.Headers, Model: m.ID, Window: m.Window}
	}
	return &openai.Client{BaseURL: p.BaseURL, Key: p.Key, Headers: p.Headers, Model: m.ID}
}

// described is a model with what is known of it. It implements model.Described.
type described struct {
	models   *Models
	provider settings.Provider
	id       string
}

// Info takes each figure from the settings, or else the provider, or else the table.
func (d described) Info(ctx context.Context) model.Info {
	name := d.provider.Name + "/" + d.id
	set, told, table := d.models.settings.Models[name], d.told(ctx), known(name)
	if bare := strings.TrimSuffix(name, ":latest"); d.provider.API == settings.Ollama { // to which the two are one model
		set = cmp.Or(set, d.models.settings.Models[bare], d.models.settings.Models[bare+":latest"])
	}
	var price *model.Price
	if set.InputPrice != nil {
		price = &model.Price{Input: *set.InputPrice, Output: set.OutputPrice, CacheRead: set.CachedPrice}
	}
	return model.Info{
		ID: d.id, Window: cmp.Or(set.Window, told.Window, table.Window), MaxOutput: cmp.Or(set.MaxOutput, told.MaxOutput, table.MaxOutput),
		Vision: cmp.Or(set.Vision, told.Vision, table.Vision), Price: cmp.Or(price, told.Price, table.Price),
	}
}

// told does not hold up a request for the provider's list. Ollama is the
// exception: it is local, and must be told a window.
func (d described) told(ctx context.Context) model.Info {
	if client, ok := Client(d.provider, model.Info{ID: d.id}).(*ollama.Client); ok {
		name := d.provider.Name + "/" + d.id
		if info, ok := d.models.details.Load(name); ok {
			return info.(model.Info)
		}
		ctx, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		info, err := client.Describe(ctx)
		if info.Window = min(cmp.Or(info.Window, ollamaWindow), ollamaWindow); err == nil {
			d.models.details.Store(name, info)
		}
		return info
	}
	listed := d.models.list(d.provider, false).wait(Now())
	for _, info := range listed {
		if info.ID == d.id || len(listed) == 1 && d.provider.Keyless { // llama.cpp serves its one model under any name
			return info
		}
	}
	return model.Info{}
}

// Stream adds the window and the cost to the usage.
func (d described) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		if api := d.provider.API; req.Scoring && (api == settings.Responses || api == settings.Anthropic || api == settings.Gemini) {
			yield(model.Chunk{}, errors.ErrUnsupported) // these give no probabilities for a call
			return
		}
		for chunk, err := range Client(d.provider, d.Info(ctx)).Stream(ctx, req) {
			if reply := chunk.Reply; reply != nil && reply.Usage.Input > 0 {
				info := d.Info(ctx)
				reply.Usage.Window, reply.Usage.Cost = info.Window, cmp.Or(reply.Usage.Cost, cost(reply.Usage, info.Price))
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

func cost(u event.Usage, p *model.Price) float64 {
	if p == nil {
		return 0
	}
	return (float64(u.Input-u.CacheRead-u.CacheWrite)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}
