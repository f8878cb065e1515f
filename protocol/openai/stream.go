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
		Prompt     int     `json:"prompt_tokens"`
		Completion int     `json:"completion_tokens"`
		Cost       float64 `json:"cost"`
	} `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// readStream yields a reply's chunks. It returns an error unless the server said
// that the reply is whole.
func readStream(body io.Reader, yield func(model.Chunk, error) bool) error {
	var reply model.Reply
	var calls assembly
	var finish string
	// Some servers leave out the blank line after their last event.
	for e, err := range sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent}) {
		data := strings.TrimSpace(e.Data)
		if data == "[DONE]" || err != nil && finish != "" {
			finish = cmp.Or(finish, "stop")
			break
		} else if err != nil {
			return fmt.Errorf("the stream broke: %w", err)
		} else if data == "" {
			continue
		}
		var c chunk
		if err := json.Unmarshal([]byte(data), &c); c.Error != nil || e.Type == "error" {
			return fmt.Errorf("the server failed in the middle of its reply: %s", explain([]byte(data)))
		} else if err != nil {
			return fmt.Errorf("the server sent an event that is no chat completion: %.200q", data)
		}
		if c.Usage != nil {
			reply.Usage = event.Usage{Input: c.Usage.Prompt, Output: c.Usage.Completion, Cost: c.Usage.Cost}
		}
		if len(c.Choices) == 0 {
			continue
		}
		delta := &c.Choices[0].Delta
		finish = cmp.Or(c.Choices[0].Finish, finish)
		calls.reasoned = calls.reasoned || delta.ReasoningContent != ""
		for _, d := range delta.Calls {
			calls.add(d)
		}
		if calls.size > maxEvent {
			return fmt.Errorf("the calls of one reply are over the limit of %d MiB", maxEvent>>20)
		}
		piece := model.Chunk{Text: delta.Content + delta.Refusal, Thought: cmp.Or(delta.ReasoningContent, delta.Reasoning)}
		if piece != (model.Chunk{}) && !yield(piece, nil) {
			return nil
		}
	}
	switch finish {
	case "":
		return errors.New("the stream ended before the reply did")
	case "content_filter", "error":
		return fmt.Errorf("the server stopped the reply, with the reason %q", finish)
	}
	reply.Calls, reply.Cut = calls.finish(), finish == "length"
	yield(model.Chunk{Reply: &reply}, nil)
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

func (a *assembly) add(d callDelta) {
	call := a.find(d)
	if call == nil {
		call = &partial{callDelta: d}
		a.calls = append(a.calls, call)
	}
	if call.Function.Name = cmp.Or(call.Function.Name, d.Function.Name); d.Extra != nil {
		call.Extra = d.Extra
	}
	var piece string
	if json.Unmarshal(d.Function.Arguments, &piece) != nil {
		piece = string(d.Function.Arguments) // an object, where a string of JSON belongs
	}
	call.args.WriteString(piece)
	a.size += len(piece) + len(d.Function.Name) + 64
}

// find returns the call that a delta continues. A new id starts one; else the
// index decides; else it is the last, unless that is whole and the delta names a tool.
func (a *assembly) find(d callDelta) *partial {
	for _, call := range slices.Backward(a.calls) {
		sameIndex := d.Index == nil || call.Index == nil || *d.Index == *call.Index
		if !sameIndex || d.ID != "" && d.ID != call.ID {
			continue
		}
		if d.ID == "" && d.Function.Name != "" && json.Valid([]byte(call.args.String())) {
			return nil
		}
		return call
	}
	return nil
}

func (a *assembly) finish() (calls []event.Call) {
	for _, p := range a.calls {
		call := event.Call{Tool: p.Function.Name, Args: p.args.String()}
		if a.reasoned || p.Extra != nil {
			call.Echo, _ = json.Marshal(echo{a.reasoned, p.Extra}) // it was decoded from JSON
		}
		calls = append(calls, call)
	}
	return calls
}
