package ollama

import (
	"encoding/json"
	"slices"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/schema"
	"github.com/tenon/tenon/protocol/internal/wire"
)

type request struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	// Left out, these let the server drop the oldest messages without a word.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
	Think    any  `json:"think,omitempty"`
	Logprobs bool `json:"logprobs,omitempty"`
	Top      int  `json:"top_logprobs,omitempty"`
	Options  struct {
		Window      int  `json:"num_ctx,omitempty"`
		MaxOutput   int  `json:"num_predict,omitempty"`
		Temperature *int `json:"temperature,omitempty"`
	} `json:"options,omitzero"`
	Tools    []toolSpec `json:"tools,omitempty"`
	Messages []message  `json:"messages"`
}

type toolSpec struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

type message struct {
	Role     string     `json:"role"`
	Content  string     `json:"content"`
	Thinking string     `json:"thinking,omitempty"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []toolCall `json:"tool_calls,omitempty"`
	Tool     string     `json:"tool_name,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Function struct {
		Index     int             `json:"index"`
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// nearestLevels has, for each effort, the values of "think" that may stand for it, best first.
var nearestLevels = map[string][]any{
	"none":   {false, "low"},
	"low":    {"low", "medium", true},
	"medium": {"medium", "high", true},
	"high":   {"high", "xhigh", "max", true},
	"xhigh":  {"xhigh", "high", "max", true},
	"max":    {"max", "xhigh", "high", true},
}

// think returns the value of that field for an effort, or nil.
func (c *Client) think(effort string, offer *wire.Offer) any {
	if len(c.Thinking) > 0 { // such a server takes any other level for the default, without a word
		for _, level := range nearestLevels[effort] {
			if slices.Contains(c.Thinking, level) {
				return level
			}
		}
		return nil
	}
	if effort == "none" {
		return false
	}
	if level := offer.Effort("think", effort); level != "" {
		return level
	}
	return nil
}

func (c *Client) request(req model.Request, offer *wire.Offer) request {
	out := request{Model: c.Model, Stream: true, Messages: []message{}}
	out.Options.Window = c.Window
	out.Options.MaxOutput = c.MaxOutput
	out.Think = c.think(req.Effort, offer)
	if req.Tokens {
		out.Logprobs, out.Top = true, wire.TopTokens
	}
	if req.Scoring {
		out.Options.Temperature = new(0)
	}
	for _, t := range req.Tools {
		spec := toolSpec{Type: "function"}
		spec.Function.Name = wire.ToolName(t.Name)
		spec.Function.Description = t.Description
		spec.Function.Parameters = schema.ForOllama(t.Schema)
		out.Tools = append(out.Tools, spec)
	}
	if req.System != "" {
		out.Messages = append(out.Messages, message{Role: "system", Content: req.System})
	}
	tools := map[int]string{} // by call, since many templates pair a result by its tool's name
	for _, m := range wire.LiftImages(wire.FillBlanks(req.Messages), nil) {
		next := message{Role: string(m.Role), Content: m.Text, Thinking: m.Thought}
		for _, image := range m.Images {
			next.Images = append(next.Images, image.Data)
		}
		for i, made := range m.Calls {
			tools[made.ID] = wire.ToolName(made.Tool)
			call := toolCall{ID: wire.CallID(made.ID)}
			call.Function.Index = i
			call.Function.Name = tools[made.ID]
			call.Function.Arguments = json.RawMessage(made.Args)
			next.Calls = append(next.Calls, call)
		}
		if m.Role == model.ToolResult {
			next.Tool, next.CallID = tools[m.Call], wire.CallID(m.Call)
		}
		out.Messages = append(out.Messages, next)
	}
	return out
}
