package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/schema"
	"github.com/tenon/tenon/protocol/internal/wire"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Effort   string `json:"reasoning_effort,omitempty"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	MaxTokens     int        `json:"max_tokens,omitempty"`
	MaxCompletion int        `json:"max_completion_tokens,omitempty"`
	CacheKey      string     `json:"prompt_cache_key,omitempty"`
	ToolStream    bool       `json:"tool_stream,omitempty"`
	Tools         []toolSpec `json:"tools,omitempty"`
	Messages      []message  `json:"messages"`

	Logprobs    bool `json:"logprobs,omitempty"`
	Top         int  `json:"top_logprobs,omitempty"`
	Temperature *int `json:"temperature,omitempty"`
}

type toolSpec struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// needsPlainSchemas reports whether a model takes only a part of JSON Schema. A gateway passes a schema on as it is.
// Moonshot takes more than Gemini, so its schemas stay whole until it refuses one.
func needsPlainSchemas(modelID string, offer *wire.Offer) bool {
	return strings.Contains(strings.ToLower(modelID), "gemini") || !offer.Prefers("moonshot flavored json schema")
}

func functionOf(t model.Tool, plain bool) function {
	f := function{wire.ToolName(t.Name), t.Description, schema.Relax(t.Schema)}
	if plain {
		if subset := schema.ForGemini(t.Schema); subset != nil {
			f.Parameters = subset
		}
	}
	return f
}

type message struct {
	Role      string          `json:"role"`
	Content   any             `json:"content"` // a string, parts, or nil beside calls
	Reasoning string          `json:"reasoning_content,omitempty"`
	Thought   string          `json:"reasoning,omitempty"`
	Details   json.RawMessage `json:"reasoning_details,omitempty"`
	Calls     []toolCall      `json:"tool_calls,omitempty"`
	CallID    string          `json:"tool_call_id,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Thinking []part `json:"thinking,omitempty"`
	Image    struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Cache struct {
		Type string `json:"type"`
	} `json:"cache_control,omitzero"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content,omitempty"`
}

func (c *Client) request(req model.Request, offer *wire.Offer) chatRequest {
	req.Messages = offer.History(req.Messages)
	out := chatRequest{Model: c.Model, Stream: true}
	dialect := dialectOf(c.BaseURL)
	// Behind a gateway only a refusal shows this. It comes first, because that also names "reasoning" and "thinking".
	if !offer.Prefers("reasoning_content in the thinking mode", "reasoning_content is missing") {
		dialect.wantsReasoning = true
	}
	out.StreamOptions.IncludeUsage = !dialect.noStreamUsage && offer.Takes("stream_options", "include_usage")
	out.ToolStream = dialect.toolStream && len(req.Tools) > 0 && offer.Takes("tool_stream")
	effort := effortFor(c.Model, req.Effort)
	if effort == "none" && dialect.thinkingSwitch && offer.Prefers("thinking") {
		out.Thinking.Type = "disabled"
	} else {
		out.Effort = offer.Effort("reasoning_effort", effort, "always engages in thinking")
	}
	switch {
	case c.MaxOutput == 0:
	case offer.Prefers("max_tokens"): // the older name, which more servers know
		out.MaxTokens = c.MaxOutput
	case offer.Takes("max_completion_tokens"):
		out.MaxCompletion = c.MaxOutput
	}
	// Not every server that refuses an unknown field names it, so this goes only where it is known.
	if req.Session != "" && (dialect.cacheKey || byOpenAI.MatchString(c.Model)) && offer.Takes("prompt_cache_key") {
		out.CacheKey = cacheKey(req.Session)
	}
	plain := needsPlainSchemas(c.Model, offer)
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, toolSpec{"function", functionOf(t, plain)})
	}
	out.Messages = c.messages(req, dialect, offer)
	return out
}

func (c *Client) messages(req model.Request, dialect dialect, offer *wire.Offer) []message {
	out := make([]message, 0, len(req.Messages)+1)
	// A cache mark needs a part. All content is then in parts, so that only the marks move.
	marked := markedCache.MatchString(c.Model) && offer.Takes("cache_control")
	if req.System != "" {
		out = append(out, message{Role: "system", Content: content(model.Message{Text: req.System}, marked)})
	}
	ids := callIDs(c.Model, req.Messages, offer)
	previous := model.Assistant
	for _, m := range wire.LiftImages(wire.FillBlanks(req.Messages), nil) {
		switch m.Role {
		case model.User:
			if previous != model.Assistant && alternating.MatchString(c.Model) {
				out = append(out, message{Role: "assistant", Content: "Noted."})
			}
			out = append(out, message{Role: "user", Content: content(m, marked)})
		case model.Assistant:
			out = append(out, assistantMessage(m, ids, dialect, offer))
		case model.ToolResult:
			out = append(out, message{Role: "tool", Content: content(m, marked), CallID: ids[m.Call]})
		}
		previous = m.Role
	}
	if marked {
		markCache(out)
	}
	if len(ids) > 0 && !offer.Prefers("missing a thought_signature") {
		signCalls(out)
	}
	return out
}

// signCalls lets Gemini take the calls that it did not make. Of calls made together, it checks only the first.
func signCalls(messages []message) {
	skip := json.RawMessage(`{"google":{"thought_signature":"` + wire.SkipSignature + `"}}`)
	for _, m := range messages {
		if len(m.Calls) > 0 && m.Calls[0].Extra == nil {
			m.Calls[0].Extra = &skip
		}
	}
}

func content(m model.Message, asParts bool) any {
	if len(m.Images) == 0 && !asParts {
		return m.Text
	}
	var parts []part
	if m.Text != "" {
		parts = append(parts, part{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		p := part{Type: "image_url"}
		p.Image.URL = dataURL(image)
		parts = append(parts, p)
	}
	return parts
}

// markCache marks the system prompt, the end of this request and the end of the one
// before, which the server would not find by itself after a step with many calls.
func markCache(messages []message) {
	ends := 0
	for i := len(messages) - 1; i >= 0; i-- {
		parts, _ := messages[i].Content.([]part)
		end := i == len(messages)-1 || messages[i+1].Role == "assistant"
		if len(parts) > 0 && (messages[i].Role == "system" || end && ends < 2) {
			parts[len(parts)-1].Cache.Type = "ephemeral"
			ends++
		}
	}
}

func assistantMessage(m model.Message, ids map[int]string, dialect dialect, offer *wire.Offer) message {
	state := decodeState(m.ProviderState)
	out := message{Role: "assistant", Details: state.Details}
	if strings.TrimSpace(m.Text) != "" {
		out.Content = m.Text
	}
	for _, made := range m.Calls {
		callState := decodeState(made.ProviderState)
		state.Reasoning = state.Reasoning || callState.Reasoning
		call := toolCall{ID: ids[made.ID], Type: "function", Extra: callState.Extra}
		call.Function.Name, call.Function.Arguments = wire.ToolName(made.Tool), made.Args
		out.Calls = append(out.Calls, call)
	}
	switch {
	case state.Reasoning || dialect.wantsReasoning:
		out.Reasoning = cmp.Or(m.Thought, " ") // Moonshot refuses an empty one
	case m.Thought == "":
	case state.ThoughtIn == inField && offer.Takes("reasoning"):
		out.Thought = m.Thought
	case state.ThoughtIn == inParts && offer.Takes("thinking"):
		parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: m.Thought}}}}
		if out.Content != nil {
			parts = append(parts, part{Type: "text", Text: m.Text})
		}
		out.Content = parts
	case state.ThoughtIn == inTags:
		out.Content = wire.ThinkOpen + m.Thought + wire.ThinkClose + "\n\n" + m.Text
	}
	return out
}
