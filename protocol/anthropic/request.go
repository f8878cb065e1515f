package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/schema"
	"github.com/tenon/tenon/protocol/internal/wire"
)

// lookback is how many blocks before a cache mark the server searches for a cached prefix.
const lookback = 20

type request struct {
	Model     string     `json:"model,omitempty"`
	Version   string     `json:"anthropic_version,omitempty"` // only on Vertex
	MaxTokens int        `json:"max_tokens"`
	Stream    bool       `json:"stream"`
	Thinking  thinking   `json:"thinking,omitzero"`
	Output    output     `json:"output_config,omitzero"`
	Tools     []toolSpec `json:"tools,omitempty"`
	System    []block    `json:"system,omitempty"`
	Messages  []message  `json:"messages"`
}

type toolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	Eager       bool            `json:"eager_input_streaming,omitempty"`
	Cache       cacheMark       `json:"cache_control,omitzero"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// block is a piece of content of any type.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *source         `json:"source,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // required, and empty if the server hid it
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"` // redacted thinking
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Failed    bool            `json:"is_error,omitempty"`
	Cache     cacheMark       `json:"cache_control,omitzero"`
}

type source struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

// cacheMark asks the server to cache everything up to and including its block.
type cacheMark struct {
	Type string `json:"type"`
}

func (c *Client) request(req model.Request, offer *wire.Offer) request {
	out := request{
		Model:     c.Model,
		MaxTokens: cmp.Or(c.MaxOutput, defaultMaxOutput),
		Stream:    true,
		System:    text(req.System),
		Messages:  messages(offer.History(req.Messages)),
	}
	// Otherwise the server holds each argument back until it is whole, and a long file looks like silence.
	eager := len(req.Tools) > 0 && offer.Takes("eager_input_streaming")
	for _, t := range req.Tools {
		spec := toolSpec{Name: wire.ToolName(t.Name), Description: t.Description, Schema: inputSchema(t.Schema)}
		spec.Eager = eager
		out.Tools = append(out.Tools, spec)
	}
	out.setThinking(req.Effort, offer)
	if offer.Takes("cache_control") {
		out.markCache()
	}
	return out
}

// markCache sets at most the four marks that a request may have.
func (r *request) markCache() {
	cached := cacheMark{"ephemeral"}
	if len(r.Tools) > 0 {
		r.Tools[len(r.Tools)-1].Cache = cached
	}
	markLast := func(blocks []block) {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].Cache = cached
		}
	}
	last := len(r.Messages) - 1
	markLast(r.System)
	markLast(r.Messages[last].Content)
	// A step of many calls would put what the last request cached out of reach.
	if last >= 2 && len(r.Messages[last].Content)+len(r.Messages[last-1].Content) >= lookback {
		markLast(r.Messages[last-2].Content)
	}
}

// messages returns turns that alternate, are never empty, and begin and end with the user's.
func messages(history []model.Message) (out []message) {
	add := func(role string, blocks ...block) {
		if n := len(out); n > 0 && out[n-1].Role == role {
			out[n-1].Content = append(out[n-1].Content, blocks...)
		} else if len(blocks) > 0 {
			out = append(out, message{role, blocks})
		}
	}
	// The result of a failed call may hold only text.
	fits := func(result model.Message, _ model.Image) bool { return !result.Failed }
	for _, m := range wire.LiftImages(history, fits) {
		switch m.Role {
		case model.User:
			add("user", content(m)...)
		case model.Assistant:
			add("assistant", reply(m)...)
		case model.ToolResult:
			add("user", block{Type: "tool_result", CallID: wire.CallID(m.Call), Content: content(m), Failed: m.Failed})
		}
	}
	byUser := func(turn message) bool { return turn.Role == "user" }
	userTurn := func(s string) message { return message{"user", text(s)} }
	return wire.BeginAndEndWithUser(out, byUser, userTurn)
}

// content returns a message's text and images as blocks: at least one, since the server refuses none.
func content(m model.Message) []block {
	blocks := text(m.Text)
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: &source{"base64", image.MIME, image.Data}})
	}
	if len(blocks) == 0 {
		return text(wire.Blank)
	}
	return blocks
}

// text returns no block for blank text, which the server refuses.
func text(s string) []block {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return []block{{Type: "text", Text: s}}
}

// inputSchema returns a tool's schema with the type "object" at the top, since the server takes no other.
func inputSchema(raw json.RawMessage) json.RawMessage {
	var top map[string]json.RawMessage
	if json.Unmarshal(raw, &top) != nil || top == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	if string(top["type"]) != `"object"` {
		top["type"] = json.RawMessage(`"object"`)
		raw, _ = json.Marshal(top) // it was decoded from JSON
	}
	return schema.Relax(raw)
}
