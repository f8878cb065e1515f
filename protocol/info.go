package protocol

import (
	"cmp"
	"context"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/provider"
)

// Info is what is known of a provider's model. Each figure is from Overrides, or else
// from the provider, or else from the table of known models.
func (m *Models) Info(ctx context.Context, p provider.Provider, id string) model.Info {
	name := p.Name + "/" + id
	override := m.override(p, id)
	reported := m.reported(ctx, p, id)
	table := known(name)
	info := model.Info{
		ID:        id,
		Window:    cmp.Or(override.Window, reported.Window, table.Window),
		MaxOutput: cmp.Or(override.MaxOutput, reported.MaxOutput, table.MaxOutput),
		Vision:    cmp.Or(override.Vision, reported.Vision, table.Vision),
		Price:     cmp.Or(override.Price, reported.Price, table.Price),
	}
	if override.Window == 0 { // a user who names a window means to fill it
		info.Budget = doublesAt(info.Price)
	}
	return info
}

// doublesAt is the tokens of input past which a price is twice as high or more, or zero if it never is.
func doublesAt(p *model.Price) int {
	if p == nil || p.Tier == nil || p.Tier.Input < 2*p.Input {
		return 0
	}
	return p.Above
}

// override is the user's own figures for a model.
func (m *Models) override(p provider.Provider, id string) model.Info {
	name := p.Name + "/" + id
	if p.API != provider.Ollama {
		return m.Overrides[name]
	}
	bare := strings.TrimSuffix(name, ":latest") // to Ollama, NAME and NAME:latest are one model
	return cmp.Or(m.Overrides[name], m.Overrides[bare], m.Overrides[bare+":latest"])
}

// reported is what the provider has said of a model so far. No request waits for the provider's
// list. Ollama is the exception: it is local, and its window may be small.
func (m *Models) reported(ctx context.Context, p provider.Provider, id string) model.Info {
	if p.API == provider.Ollama {
		return m.describeOllama(ctx, p, id)
	}
	listed := m.List(p).Cached()
	if len(listed) == 1 && p.Keyless { // llama.cpp serves its one model under any name
		return listed[0]
	}
	for _, info := range listed {
		if info.ID == id {
			return info
		}
	}
	return model.Info{}
}

// cost is in US dollars. Cached tokens with no price of their own cost what other input does.
func cost(u event.Usage, p *model.Price) float64 {
	if p == nil {
		return 0
	}
	p = p.For(u.Input)
	uncached := float64(u.Input-u.CacheRead-u.CacheWrite) * p.Input
	cacheRead := float64(u.CacheRead) * cmp.Or(p.CacheRead, p.Input)
	cacheWrite := float64(u.CacheWrite) * cmp.Or(p.CacheWrite, p.Input)
	output := float64(u.Output) * p.Output
	return (uncached + output + cacheRead + cacheWrite) / 1e6
}
