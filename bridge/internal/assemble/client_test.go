package assemble

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/fake"
)

func TestSettingsComeBeforeTheProviderAndTheTable(t *testing.T) {
	server := fake.NewModel(t)
	models := &Models{listings: map[string]*listing{}, settings: &settings.Settings{Models: map[string]settings.ModelFacts{
		"anthropic/claude-haiku-4-5": {Window: 1000}, "ollama/bare": {Window: 2000},
	}}}
	window := func(provider string, api settings.API, id string) int {
		return described{models, settings.Provider{Name: provider, API: api, BaseURL: server.URL}, id}.Info(t.Context()).Window
	}
	fake.Equal(t, "the windows", fmt.Sprint(
		window("anthropic", settings.Anthropic, "claude-haiku-4-5"), window("anthropic", settings.Anthropic, "claude-haiku-4-5-20251001"),
		window("anthropic", settings.Anthropic, "claude-haiku-4-5-mini"), window("ollama", settings.Ollama, "bare:latest"), window("ollama", settings.Ollama, "other"),
	), "1000 200000 0 2000 32768")
}

func TestCachedTokensHaveTheirOwnPrice(t *testing.T) {
	usage := event.Usage{Input: 6e6, CacheRead: 3e6, CacheWrite: 2e6, Output: 1e6}
	fake.Equal(t, "the costs", fmt.Sprint(cost(usage, &model.Price{Input: 2, Output: 10, CacheRead: 1}), cost(usage, nil)), "19 0")
}
