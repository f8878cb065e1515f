package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
)

type chunk struct {
	Choices []struct {
		Delta struct {
			Content          deltaContent     `json:"content"`
			Refusal          string           `json:"refusal"`
			ReasoningContent string           `json:"reasoning_content"`
			Reasoning        string           `json:"reasoning"`
			Details          []map[string]any `json:"reasoning_details"`
			Calls            []callDelta      `json:"tool_calls"`
		} `json:"delta"`
		Finish string           `json:"finish_reason"`
		Native string           `json:"native_finish_reason"` // OpenRouter
		Error  *json.RawMessage `json:"error"`
		Usage  *chatUsage       `json:"usage"` // Moonshot
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
	Groq  struct {
		Usage *chatUsage `json:"usage"`
		Error string     `json:"error"`
	} `json:"x_groq"`
}

type chatUsage struct {
	Prompt     int      `json:"prompt_tokens"`
	Completion int      `json:"completion_tokens"`
	Cache      cacheUse `json:"prompt_tokens_details"`
	Hit        int      `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached     int      `json:"cached_tokens"`           // Moonshot
	Cost       any      `json:"cost"`                    // an object on some servers
	Total      int      `json:"total_tokens"`
	Details    struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`

	// With the user's own key to the provider behind it, OpenRouter's cost is only its fee.
	OwnKey bool `json:"is_byok"`
	Costs  struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// output includes the reasoning, which xAI counts apart from the completion. Only the total shows that.
func (u chatUsage) output() int {
	if u.Total == u.Prompt+u.Completion+u.Details.Reasoning {
		return u.Completion + u.Details.Reasoning
	}
	return u.Completion
}

// cost is zero if the server does not give the whole of it.
func (u chatUsage) cost() float64 {
	charged, _ := u.Cost.(float64)
	switch {
	case !u.OwnKey:
		return charged
	case u.Costs.Upstream == 0:
		return 0
	}
	return charged + u.Costs.Upstream
}

func (u chatUsage) usage() event.Usage {
	return event.Usage{
		Input:      u.Prompt,
		Output:     u.output(),
		CacheRead:  cmp.Or(u.Cache.Read, u.Hit, u.Cached),
		CacheWrite: u.Cache.Write,
		Cost:       u.cost(),
	}
}

type cacheUse struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

// deltaContent is content: a string, or from Mistral a list of parts, some of them thought.
type deltaContent struct{ text, thought string }

func (s *deltaContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &s.text)
	}
	var parts []struct {
		Text     string       `json:"text"`
		Thinking deltaContent `json:"thinking"`
	}
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		s.text += p.Text
		s.thought += p.Thinking.text
	}
	return err
}

// chatReply is what has been gathered of a reply.
type chatReply struct {
	calls   assembly
	details details
	usage   event.Usage
	finish  string
	failure string // a reason that outranks finish
	began   bool
	tags    wire.ThinkTags
	form    thoughtForm
}

// readChat is the wire.Reader of Chat Completions.
func readChat(body io.Reader, emit func(model.Chunk)) (*model.Reply, error) {
	var r chatReply
	for data, err := range wire.Events(body) {
		if string(data) == "[DONE]" || errors.Is(err, wire.ErrBroken) && r.finish != "" {
			if r.began {
				r.finish = cmp.Or(r.finish, "stop")
			}
			break
		}
		if err == nil {
			err = r.add(data, emit)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.end(emit)
}

func (r *chatReply) add(data []byte, emit func(model.Chunk)) error {
	var c chunk
	if json.Unmarshal(data, &c) != nil {
		return wire.Malformed(data)
	}
	if c.Groq.Error != "" {
		return wire.Failure([]byte(c.Groq.Error))
	}
	if u := cmp.Or(c.Usage, c.Groq.Usage); u != nil {
		r.usage = u.usage()
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	delta := &choice.Delta
	if choice.Error != nil {
		return wire.Failure(*choice.Error)
	}
	if choice.Usage != nil && c.Usage == nil {
		r.usage = choice.Usage.usage()
	}
	r.finish = cmp.Or(strings.ToLower(choice.Finish), r.finish)
	if native := strings.ToLower(choice.Native); native == "network_error" || strings.HasPrefix(native, "malformed_") {
		r.failure = native // which a router may pass on as a plain stop
	}
	if delta.Reasoning != "" {
		r.form = inField
	}
	if delta.Content.thought != "" {
		r.form = inParts
	}
	r.calls.reasoned = r.calls.reasoned || delta.ReasoningContent != ""
	grew := len(delta.Details) > 0
	for _, d := range delta.Details {
		r.details.add(d)
	}
	for _, d := range delta.Calls {
		if r.calls.add(d) {
			grew = true
		}
	}
	if r.calls.size+r.details.size > wire.MaxEvent {
		return wire.TooLarge()
	}
	piece := model.Chunk{
		Text:    delta.Content.text + delta.Refusal,
		Thought: cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thought),
	}
	if piece != (model.Chunk{}) || grew {
		r.began = true
		emit(r.tags.Split(piece))
	}
	return nil
}

func (r *chatReply) end(emit func(model.Chunk)) (*model.Reply, error) {
	reply := &model.Reply{Calls: r.calls.finish(), Usage: r.usage}
	switch reason := cmp.Or(r.failure, r.finish); reason {
	case "":
		return nil, nil
	case "stop", "tool_calls", "tool_call", "function_call", "tool_use", "end", "end_turn", "eos", "eos_token",
		"stop_sequence", "complete", "completed":
	case "length", "model_length", "max_tokens", "model_context_window_exceeded":
		if reason == "model_context_window_exceeded" && !r.began {
			return nil, stopped(model.Overflow, reason)
		}
		reply.Cut = true
		wire.MarkTruncated(reply.Calls)
	case "content_filter", "sensitive", "safety", "refusal", "content_filtered", "guardrail_intervened", "recitation",
		"prohibited_content", "blocklist", "spii", "image_safety", "error_toxic":
		return nil, stopped(model.Refused, reason)
	default: // such as error, abort and network_error; half a reply must not pass for whole
		return nil, stopped(model.Transient, reason)
	}
	emit(r.tags.End(reply))
	state := providerState{Reasoning: r.calls.reasoned, Details: r.details.finish()}
	switch {
	case r.tags.Found():
		state.ThoughtIn = inTags
	case !state.Reasoning && len(r.details.blocks) == 0: // details hold the thought, and may have a signature for it
		state.ThoughtIn = r.form
	}
	reply.ProviderState = state.encode()
	return reply, nil
}

func stopped(fault model.Fault, reason string) error {
	return wire.Fail(fault, "the server stopped the reply, with the reason %.100q", reason)
}
