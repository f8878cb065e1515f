package gemini

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
)

// slot is one part of a reply, in its ProviderState: a call, a signed thought, or else text.
// Text and calls are in the journal already, so their slots only hold their places.
type slot struct {
	Call      bool    `json:"call,omitempty"`
	Thought   *string `json:"thought,omitempty"`
	Length    int     `json:"length,omitempty"` // of text, in bytes
	Signature string  `json:"signature,omitempty"`
}

// callState is the ProviderState of a call.
type callState struct {
	ID        string `json:"id,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// reply rebuilds the parts of a model's message, each with the signature that it came
// with. It notes the calls in sent by our IDs, since a result names its call.
func reply(m model.Message, sent map[int]call) (parts []part) {
	var slots []slot
	if json.Unmarshal(m.ProviderState, &slots) != nil {
		slots = nil // another API made this state
	}
	rest, calls := m.Text, callParts(m, sent)
	for _, s := range slots {
		n := min(max(s.Length, 0), len(rest))
		switch {
		case s.Call && len(calls) > 0:
			parts = append(parts, calls[0])
			calls = calls[1:]
		case s.Thought != nil:
			parts = append(parts, part{Text: s.Thought, Thought: true, Signature: s.Signature})
		case n > 0 || s.Signature != "":
			parts = append(parts, part{Text: new(rest[:n]), Signature: s.Signature})
			rest = rest[n:]
		}
	}
	return slices.Concat(parts, text(rest), calls)
}

func callParts(m model.Message, sent map[int]call) (parts []part) {
	signed := false // of calls made together, Gemini signs only the first
	for _, c := range m.Calls {
		var state callState
		_ = json.Unmarshal(c.ProviderState, &state) // another model's call has none
		if state.Signature != "" {
			signed = true
		}
		if !signed {
			state.Signature = wire.SkipSignature
		}
		made := call{ID: cmp.Or(state.ID, wire.CallID(c.ID)), Name: functionName(c.Tool), Args: json.RawMessage(c.Args)}
		sent[c.ID] = made
		parts = append(parts, part{Call: &made, Signature: state.Signature})
	}
	return parts
}
