package openai

import (
	"encoding/json"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
)

type responseRequest struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	MaxOutput    int            `json:"max_output_tokens,omitempty"`
	CacheKey     string         `json:"prompt_cache_key,omitempty"`
	Instructions string         `json:"instructions,omitempty"`
	Tools        []responseTool `json:"tools,omitempty"`
	Input        []input        `json:"input"`
}

type responseTool struct {
	Type string `json:"type"`
	function
	Strict bool `json:"strict"` // true if left out, which would make every argument required
}

// input is an item of a history.
type input struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   any             `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    any             `json:"output,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

type inputPart struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Image  string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// slot is an item of a reply, in the list that is its ProviderState. Reasoning is there whole;
// a message or a call only holds its place, since the history has them already.
type slot struct {
	input
	Length int `json:"length,omitempty"` // of a message's text, in bytes
}

func (r *Responses) request(req model.Request, offer *wire.Offer) responseRequest {
	req.Messages = offer.History(req.Messages)
	out := responseRequest{Model: r.Model, Stream: true, Instructions: req.System, Input: []input{}}
	if req.Session != "" && offer.Takes("prompt_cache_key") {
		out.CacheKey = cacheKey(req.Session)
	}
	if r.MaxOutput > 0 && offer.Takes("max_output_tokens") {
		out.MaxOutput = r.MaxOutput
	}
	if !nonReasoning.MatchString(r.Model) {
		out.askForReasoning(req.Effort, offer)
	}
	ids := callIDs(r.Model, req.Messages, offer)
	plain := needsPlainSchemas(r.Model, offer)
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, responseTool{Type: "function", function: functionOf(t, plain)})
	}
	for _, m := range wire.FillBlanks(req.Messages) {
		switch m.Role {
		case model.User:
			out.Input = append(out.Input, input{Type: "message", Role: "user", Content: inputContent(m)})
		case model.Assistant:
			out.Input = append(out.Input, replyItems(m, ids, out.Include != nil)...)
		case model.ToolResult:
			result := input{Type: "function_call_output", CallID: ids[m.Call], Output: inputContent(m)}
			out.Input = append(out.Input, result)
		}
	}
	return out
}

func (r *responseRequest) askForReasoning(effort string, offer *wire.Offer) {
	if offer.Takes("encrypted_content") {
		r.Include = []string{"reasoning.encrypted_content"}
	}
	summary := offer.Takes("reasoning.summary", "reasoning summaries") // only for organisations that are verified
	effort = offer.Effort("reasoning.effort", effort)
	if !offer.Takes("reasoning") { // last, since a refusal of any of the others names it too
		return
	}
	r.Reasoning.Effort = effort
	if summary {
		r.Reasoning.Summary = "auto"
	}
}

func inputContent(m model.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []inputPart
	if m.Text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, inputPart{Type: "input_image", Image: dataURL(image), Detail: "auto"})
	}
	return parts
}

// replyItems returns a reply's items in the order that the model made them.
func replyItems(m model.Message, ids map[int]string, withReasoning bool) (items []input) {
	var slots []slot
	_ = json.Unmarshal(m.ProviderState, &slots) // one that another API made has nothing for us
	text, calls := m.Text, m.Calls
	addText := func(n int, phase string) {
		if n > 0 {
			items = append(items, input{Type: "message", Role: "assistant", Phase: phase, Content: text[:n]})
			text = text[n:]
		}
	}
	placed := 0
	for _, s := range slots {
		placed += max(s.Length, 0)
	}
	for _, s := range slots {
		switch {
		case s.Type == "reasoning" && s.Encrypted != "" && withReasoning:
			items = append(items, s.input)
		case s.Type == "message" && placed == len(m.Text):
			addText(min(s.Length, len(text)), s.Phase)
		case s.Type == "message": // the text has been changed since
			addText(len(text), s.Phase)
		case s.Type == "function_call" && len(calls) > 0:
			items = append(items, callItem(calls[0], ids))
			calls = calls[1:]
		}
	}
	addText(len(text), "")
	for _, call := range calls {
		items = append(items, callItem(call, ids))
	}
	for len(items) > 0 && items[len(items)-1].Type == "reasoning" { // which is refused with no item after it
		items = items[:len(items)-1]
	}
	return items
}

func callItem(call event.Call, ids map[int]string) input {
	return input{
		Type:      "function_call",
		CallID:    ids[call.ID],
		Name:      wire.ToolName(call.Tool),
		Arguments: call.Args,
	}
}
