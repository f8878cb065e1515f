package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/model"
)

// modelFacts is what the user says of a model. Prices are US dollars a million tokens.
type modelFacts struct {
	Window      int            `toml:"window"`
	MaxOutput   int            `toml:"max_output"`
	Vision      *bool          `toml:"vision"`
	InputPrice  *float64       `toml:"input_price"`
	OutputPrice float64        `toml:"output_price"`
	CachedPrice float64        `toml:"cached_price"`
	Body        map[string]any `toml:"body"`
}

// ModelFacts is what the user says of models, by "provider/model".
func (s *Settings) ModelFacts() map[string]model.Info {
	all := map[string]model.Info{}
	for name, facts := range s.user.Models {
		info := model.Info{Window: facts.Window, MaxOutput: facts.MaxOutput, Vision: facts.Vision}
		if facts.InputPrice != nil {
			info.Price = &model.Price{Input: *facts.InputPrice, Output: facts.OutputPrice, CacheRead: facts.CachedPrice}
		}
		all[name] = info
	}
	return all
}

// modelBodies has, by ID, the extra fields of a provider's models.
func (s *Settings) modelBodies(providerName string) map[string]map[string]any {
	bodies := map[string]map[string]any{}
	for name, facts := range s.user.Models {
		if id, ok := strings.CutPrefix(name, providerName+"/"); ok {
			bodies[id] = facts.Body
		}
	}
	return bodies
}

// NamedModels lists the models that the flags, the environment and the user's file name.
func (s *Settings) NamedModels() []string {
	return slices.Concat(slices.Collect(maps.Keys(s.user.Models)), s.user.chain(), []string{s.Model, s.envModel})
}
