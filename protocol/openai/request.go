package openai

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/tenon/tenon/core/model"
)

type request struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Effort   string     `json:"reasoning_effort,omitempty"`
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
	Role      string     `json:"role"`
	Content   any        `json:"content"` // a string, parts, or nil beside calls
	Reasoning string     `json:"reasoning_content,omitempty"`
	Calls     []toolCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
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

// echo is a call's Echo: what the server sent with it and wants back.
type echo struct {
	Reasoning bool             `json:"reasoning_content,omitempty"` // the thought, under that name
	Extra     *json.RawMessage `json:"extra_content,omitempty"`
}

// callID has nine letters and digits, the one form that every server takes.
func callID(id int) string { return fmt.Sprintf("c%08d", id) }

// badInName matches what servers refuse in a tool's name, which a model may have made up.
var badInName = regexp.MustCompile(`[^a-zA-Z0-9_-]|^$`)

func (c *Client) request(req model.Request) request {
	out := request{Model: c.Model, Stream: true, Effort: req.Effort, Messages: []message{{Role: "system", Content: req.System}}}
	out.StreamOptions.IncludeUsage = true
	for _, t := range req.Tools {
		spec := toolSpec{Type: "function"}
		spec.Function.Name, spec.Function.Description, spec.Function.Parameters = t.Name, t.Description, acceptable(t.Schema)
		out.Tools = append(out.Tools, spec)
	}
	var pending []model.Image // a tool's result can hold no image, so they follow the step's last one
	for i, m := range req.Messages {
		switch m.Role {
		case model.User:
			out.Messages = append(out.Messages, userMessage(m.Text, m.Images))
		case model.Assistant:
			out.Messages = append(out.Messages, assistantMessage(m))
		case model.ToolResult:
			out.Messages = append(out.Messages, message{Role: "tool", Content: m.Text, CallID: callID(m.Call)})
			pending = append(pending, m.Images...)
			if len(pending) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult) {
				out.Messages, pending = append(out.Messages, userMessage("The images from those results:", pending)), nil
			}
		}
	}
	return out
}

func userMessage(text string, images []model.Image) message {
	if len(images) == 0 {
		return message{Role: "user", Content: text}
	}
	var parts []map[string]any
	if text != "" {
		parts = append(parts, map[string]any{"type": "text", "text": text})
	}
	for _, image := range images {
		url := "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, map[string]any{"type": "image_url", "image_url": map[string]string{"url": url}})
	}
	return message{Role: "user", Content: parts}
}

func assistantMessage(m model.Message) message {
	out := message{Role: "assistant"}
	if m.Text != "" {
		out.Content = m.Text
	}
	for _, c := range m.Calls {
		var e echo
		if json.Unmarshal(c.Echo, &e) == nil && e.Reasoning {
			out.Reasoning = m.Thought
		}
		call := toolCall{ID: callID(c.ID), Type: "function", Extra: e.Extra}
		call.Function.Name, call.Function.Arguments = fmt.Sprintf("%.64s", badInName.ReplaceAllString(c.Tool, "_")), c.Args
		out.Calls = append(out.Calls, call)
	}
	return out
}
