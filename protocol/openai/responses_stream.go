package openai

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
)

type responseEvent struct {
	Type     string   `json:"type"`
	ItemID   string   `json:"item_id"`
	Delta    any      `json:"delta"` // a string in the events that we read
	Item     output   `json:"item"`
	Response response `json:"response"`
}

type response struct {
	Status     string          `json:"status"`
	Error      json.RawMessage `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input  int      `json:"input_tokens"`
		Output int      `json:"output_tokens"`
		Cache  cacheUse `json:"input_tokens_details"`
	} `json:"usage"`
	Output []struct {
		ID        string `json:"id"`
		Encrypted string `json:"encrypted_content"`
	} `json:"output"`
}

// encrypted returns the reasoning of an item, which Azure may send nowhere but here, or "".
func (r response) encrypted(id string) string {
	for _, o := range r.Output {
		if o.ID == id {
			return o.Encrypted
		}
	}
	return ""
}

// output is an item of a reply.
type output struct {
	Type      string            `json:"type"`
	ID        string            `json:"id"`
	Phase     string            `json:"phase"`
	CallID    string            `json:"call_id"`
	Name      string            `json:"name"`
	Arguments string            `json:"arguments"`
	Summary   []json.RawMessage `json:"summary"`
	Encrypted string            `json:"encrypted_content"`
	Content   []struct {
		Text string `json:"text"`
	} `json:"content"`
}

// item is an output and the deltas that have come for it.
type item struct {
	output
	done   bool
	args   strings.Builder
	length int // of its text
}

// items is what has been gathered of a reply.
type items struct {
	list    []*item
	size    int
	thought bool // some thought has been emitted
	pause   bool // the next piece of thought begins a paragraph
}

// readResponse is the wire.Reader of the Responses API.
func readResponse(body io.Reader, emit func(model.Chunk)) (*model.Reply, error) {
	var got items
	for data, err := range wire.Events(body) {
		if err != nil || string(data) == "[DONE]" {
			return nil, err
		}
		var e responseEvent
		if json.Unmarshal(data, &e) != nil {
			return nil, wire.Malformed(data)
		}
		switch e.Type {
		case "response.failed":
			return nil, wire.Failure(e.Response.Error)
		case "response.completed", "response.incomplete":
			return got.end(e.Response, e.Type == "response.incomplete" || e.Response.Status == "incomplete")
		case "response.output_item.added", "response.output_item.done":
			got.size += len(data)
			got.put(e.Item, e.Type == "response.output_item.done", emit)
		default:
			got.add(&e, emit)
		}
		if got.size > wire.MaxEvent {
			return nil, wire.TooLarge()
		}
	}
	return nil, nil
}

// find returns the item that an event is about: the one with that id, else the last
// of its kind that is open, else a new one.
func (g *items) find(kind, id string) *item {
	var open *item
	for _, it := range slices.Backward(g.list) {
		if it.Type == kind && id != "" && (it.ID == id || it.CallID == id) {
			return it
		}
		if it.Type == kind && !it.done && open == nil {
			open = it
		}
	}
	if open == nil {
		open = &item{output: output{Type: kind, ID: id}}
		g.list = append(g.list, open)
	}
	return open
}

func (g *items) put(o output, done bool, emit func(model.Chunk)) {
	if !done {
		g.list = append(g.list, &item{output: o})
		if o.Type == "function_call" {
			emit(model.Chunk{})
		}
		return
	}
	it := g.find(o.Type, cmp.Or(o.CallID, o.ID))
	it.output, it.done = o, true
	var piece model.Chunk
	if o.Type == "message" && it.length == 0 { // it came with no deltas
		for _, p := range o.Content {
			piece.Text += p.Text
		}
		it.length = len(piece.Text)
	}
	emit(piece)
}

func (g *items) add(e *responseEvent, emit func(model.Chunk)) {
	delta, _ := e.Delta.(string)
	if e.Type == "response.reasoning_summary_part.added" {
		g.pause = g.thought
	}
	if delta == "" {
		return
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		g.find("message", e.ItemID).length += len(delta)
		emit(model.Chunk{Text: delta})
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		if g.pause {
			delta = "\n\n" + delta
		}
		g.thought, g.pause = true, false
		emit(model.Chunk{Thought: delta})
	case "response.function_call_arguments.delta":
		g.find("function_call", e.ItemID).args.WriteString(delta)
		g.size += len(delta)
		emit(model.Chunk{})
	}
}

func (g *items) end(r response, cut bool) (*model.Reply, error) {
	if r.Incomplete.Reason == "content_filter" {
		return nil, stopped(model.Refused, r.Incomplete.Reason)
	}
	u := r.Usage
	usage := event.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Cache.Read, CacheWrite: u.Cache.Write}
	reply := &model.Reply{Cut: cut, Usage: usage}
	var slots []slot
	wanted := false // the slots hold something that the history does not
	for _, it := range g.list {
		s := slot{input{Type: it.Type, Phase: it.Phase}, it.length}
		if it.Type == "reasoning" && it.Encrypted == "" {
			it.Encrypted = r.encrypted(it.ID)
		}
		switch {
		case it.Type == "function_call":
			call := event.Call{Tool: it.Name, Args: cmp.Or(it.Arguments, it.args.String())}
			call.ProviderState = providerState{CallID: it.CallID}.encode()
			reply.Calls = append(reply.Calls, call)
		case it.Type == "reasoning" && it.done && it.Encrypted != "": // before it is done, that may be only a part
			s.ID, s.Encrypted = it.ID, it.Encrypted
			s.Summary, _ = json.Marshal(append([]json.RawMessage{}, it.Summary...)) // it was decoded from JSON
		case it.Type != "message":
			continue
		}
		slots = append(slots, s)
		if s.Encrypted != "" || s.Phase != "" {
			wanted = true
		}
	}
	if cut {
		wire.MarkTruncated(reply.Calls)
	}
	if wanted {
		reply.ProviderState, _ = json.Marshal(slots)
	}
	return reply, nil
}
