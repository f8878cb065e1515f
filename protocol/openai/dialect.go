package openai

import (
	"regexp"
	"strings"
)

// dialect is how a server of Chat Completions departs from the rest in ways that its refusals do not teach, or that
// would cost a refusal at every start.
type dialect struct {
	cacheKey       bool // it routes its cache by prompt_cache_key
	noStreamUsage  bool // it refuses stream_options, and sends usage unasked
	wantsReasoning bool // it wants reasoning_content even on another model's reply
	thinkingSwitch bool // its thinking is turned off by a field of that name, and not by an effort
	toolStream     bool // it holds back each call whole unless it is asked not to
}

// dialects has them by a part of the base URL.
var dialects = []struct {
	host string
	dialect
}{
	{".openai.com", dialect{cacheKey: true}},
	{".azure.com", dialect{cacheKey: true}},
	{"openrouter.ai", dialect{cacheKey: true}},
	{".mistral.ai", dialect{cacheKey: true, noStreamUsage: true}},
	{".deepseek.com", dialect{wantsReasoning: true, thinkingSwitch: true}},
	{".moonshot.", dialect{wantsReasoning: true, thinkingSwitch: true}},
	{"api.z.ai", dialect{thinkingSwitch: true, toolStream: true}},
	{".bigmodel.cn", dialect{thinkingSwitch: true, toolStream: true}},
}

func dialectOf(baseURL string) dialect {
	for _, known := range dialects {
		if strings.Contains(baseURL, known.host) {
			return known.dialect
		}
	}
	return dialect{}
}

// These match models, wherever they are served.
var (
	// nonReasoning refuse any field about reasoning.
	nonReasoning = regexp.MustCompile(`^(ft:|openai/)?(gpt-[34]|chatgpt-|gpt-[\d.]+-chat)`)
	// byOpenAI are served by OpenAI or Azure, whatever gateway is in between.
	byOpenAI = regexp.MustCompile(`(^|/)gpt-\d`)
	// markedCache cache only what is marked. A router may choose one of them.
	markedCache = regexp.MustCompile(`(?i)claude|^~?anthropic/|^openrouter/auto`)
	// alternating take a user's message only after an assistant's.
	alternating = regexp.MustCompile(`(?i)[sx]tral|gemma-?[23]`)
	// twoEfforts have only none and high.
	twoEfforts = regexp.MustCompile(`^mistral-(small|medium)`)
	// threeEfforts have only low, high and max, and cannot stop thinking.
	threeEfforts = regexp.MustCompile(`^kimi-k3|^(zai-)?glm-5[.-][3-9]`)
)

// effortFor returns the effort that a model has for the one that was chosen.
func effortFor(modelID, effort string) string {
	switch {
	case effort == "" || nonReasoning.MatchString(modelID):
		return ""
	case twoEfforts.MatchString(modelID) && (effort == "none" || effort == "low"):
		return "none"
	case twoEfforts.MatchString(modelID):
		return "high"
	case threeEfforts.MatchString(modelID) && effort == "none":
		return "low"
	case threeEfforts.MatchString(modelID) && (effort == "medium" || effort == "xhigh"):
		return "high"
	}
	return effort
}
