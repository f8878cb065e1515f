package gemini

import (
	"strings"

	"github.com/tenon/tenon/protocol/internal/wire"
)

// minProBudget is the fewest tokens that Gemini 2.5 Pro takes. It cannot stop thinking.
const minProBudget = 128

// thinkingBudgets gives the tokens for each effort, for Gemini 2.5. Flash takes no more than the highest.
var thinkingBudgets = map[string]int{"none": 0, "low": 1024, "medium": 8192, "high": 24576, "xhigh": 24576, "max": 24576}

// gemmaEfforts gives the nearest effort that Gemma 4 has. Its thinking is either off or on.
var gemmaEfforts = map[string]string{
	"none": "none", "low": "none", "medium": "high", "high": "high", "xhigh": "high", "max": "high",
}

type thinking struct {
	Show   bool   `json:"includeThoughts,omitempty"`
	Level  string `json:"thinkingLevel,omitempty"`
	Budget *int   `json:"thinkingBudget,omitempty"`
}

// thinkingFor asks for an effort in the form that the model takes, or for the nearest that it has.
// With no effort the model still thinks, so it is still asked for summaries.
func thinkingFor(name, effort string, offer *wire.Offer) (t thinking) {
	budget, hasBudget := thinkingBudgets[effort]
	switch {
	case !isOld(name):
		t.Level = level(effort, offer)
	case strings.HasPrefix(name, "gemma-4"):
		t.Level = level(gemmaEfforts[effort], offer)
	case !strings.HasPrefix(name, "gemini-2.5"):
		return t
	case hasBudget && strings.Contains(name, "-pro"):
		t.Budget = new(max(budget, minProBudget))
	case effort == "none":
		return thinking{Budget: &budget}
	case hasBudget:
		t.Budget = &budget
	}
	t.Show = offer.Takes("includeThoughts", "thinkingConfig", "thinking is not")
	return t
}

func level(effort string, offer *wire.Offer) string {
	if effort == "max" {
		effort = "xhigh"
	}
	effort = offer.Effort("thinkingLevel", effort, "thinkingConfig")
	if effort == "none" {
		return "MINIMAL"
	}
	return strings.ToUpper(effort)
}
