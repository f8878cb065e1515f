package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

// maxEvent is the limit in bytes on one event, and on all the calls of a reply.
const maxEvent = 64 << 20

type chunk struct {
	Choices []struct {
		Delta struct {
			Content          string      `json:"content"`
			Refusal          string      `json:"refusal"`
			ReasoningContent string      `json:"reasoning_content"`
			Reasoning        string      `json:"reasoning"`
			Calls            []callDelta `json:"tool_calls"`
		} `json:"delta"`
		Finish string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Cost       any `json:"cost"` // an object on some servers
	} `json:"usage"`
	Object string           `json:"object"`
	Error  *json.RawMessage `json:"error"`
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content"`
}

// head keeps the start of a body, which says what is wrong if it holds no reply.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxErrorBody-len(*h))]...)
	return len(p), nil
}

// readStream yields a chunk for each step forward, an empty one for a piece of a
// call. It returns an error unless the server said that the reply is whole.
func readStream(body io.Reader, yield func(model.Chunk) bool) error {
	var reply model.Reply
	var calls assembly
	var finish string
	var start head
	began := false
	// Some servers leave out the blank line after their last event.
	for e, err := range sse.Read(io.MultiReader(io.TeeReader(body, &start), strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent}) {
		data := strings.TrimSpace(e.Data)
		if data == "[DONE]" || err != nil && finish != "" {
			if began {
				finish = cmp.Or(finish, "stop")
			}
			break
		}
		if err != nil {
			return fmt.Errorf("the stream broke: %w", err)
		} else if data == "" {
			continue
		}
		var c chunk
		if err := json.Unmarshal([]byte(data), &c); c.Error != nil || c.Object == "error" || e.Type == "error" {
			return fmt.Errorf("the server failed in the middle of its reply: %s", explain([]byte(data)))
		} else if err != nil {
			return fmt.Errorf("the server sent an event that is no chat completion: %.200q", data)
		}
		if c.Usage != nil {
			cost, _ := c.Usage.Cost.(float64)
			reply.Usage = event.Usage{Input: c.Usage.Prompt, Output: c.Usage.Completion, Cost: cost}
		}
		if len(c.Choices) == 0 {
			continue
		}
		delta := &c.Choices[0].Delta
		finish = cmp.Or(c.Choices[0].Finish, finish)
		calls.reasoned = calls.reasoned || delta.ReasoningContent != ""
		grew := false
		for _, d := range delta.Calls {
			grew = calls.add(d) || grew
		}
		if calls.size > maxEvent {
			return fmt.Errorf("the calls of one reply are over the limit of %d MiB", maxEvent>>20)
		}
		piece := model.Chunk{Text: delta.Content + delta.Refusal, Thought: cmp.Or(delta.ReasoningContent, delta.Reasoning)}
		if piece != (model.Chunk{}) || grew {
			if began = true; !yield(piece) {
				return nil
			}
		}
	}
	switch finish {
	case "":
		if !began {
			return fmt.Errorf("the server sent no reply: %s", explain(start))
		}
		return errors.New("the stream ended before the reply did")
	case "content_filter", "error", "abort", "insufficient_system_resource":
		return fmt.Errorf("the server stopped the reply, with the reason %q", finish)
	case "length", "model_length", "max_tokens":
		reply.Cut = true
	}
	reply.Calls = calls.finish(reply.Cut)
	yield(model.Chunk{Reply: &reply})
	return nil
}

// assembly puts calls together from their deltas.
type assembly struct {
	calls    []*partial
	size     int
	reasoned bool
}

type partial struct {
	callDelta
	args strings.Builder
}

// add reports whether the delta had a name or arguments in it.
func (a *assembly) add(d callDelta) bool {
	var piece string
	if json.Unmarshal(d.Function.Arguments, &piece) != nil {
		piece = string(d.Function.Arguments) // an object, where a string of JSON belongs
	}
	call := a.find(d)
	if call == nil {
		call = &partial{callDelta: d}
		a.calls = append(a.calls, call)
	}
	if call.Function.Name = cmp.Or(call.Function.Name, d.Function.Name); d.Extra != nil {
		call.Extra = d.Extra
		a.size += len(*d.Extra)
	}
	if call.args.String() == "{}" && strings.HasPrefix(piece, "{") {
		call.args.Reset() // it only held the place
	}
	call.args.WriteString(piece)
	a.size += len(piece) + len(d.ID) + len(d.Function.Name) + 64
	return d.Function.Name+piece != ""
}

// find returns the call that a delta continues. A new id starts one, as does a name
// that cannot belong to the call; else the index decides; else it is the last.
func (a *assembly) find(d callDelta) *partial {
	name := d.Function.Name
	for _, call := range slices.Backward(a.calls) {
		sameIndex := d.Index == nil || call.Index == nil || *d.Index == *call.Index
		if !sameIndex || d.ID != "" && d.ID != call.ID {
			continue
		}
		if name != "" && call.Function.Name != "" && (name != call.Function.Name || d.ID == "" && json.Valid([]byte(call.args.String()))) {
			return nil
		}
		return call
	}
	if d.ID == "" && name == "" && len(a.calls) > 0 {
		return a.calls[len(a.calls)-1]
	}
	return nil
}

func (a *assembly) finish(cut bool) (calls []event.Call) {
	for i, p := range a.calls {
		call := event.Call{Tool: p.Function.Name, Args: p.args.String()}
		if call.Tool+call.Args == "" {
			continue
		}
		if cut && i == len(a.calls)-1 && strings.TrimSpace(call.Args) == "" {
			call.Args = "{" // blank ones would pass for whole, and run
		}
		if a.reasoned || p.Extra != nil {
			call.Echo, _ = json.Marshal(echo{a.reasoned, p.Extra}) // it was decoded from JSON
		}
		calls = append(calls, call)
	}
	return calls
}
