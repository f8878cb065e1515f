package wire

import (
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

// SkipSignature is the signature that Google documents for calls that Gemini did not make.
const SkipSignature = "skip_thought_signature_validator"

// badSignature is how servers refuse signed or encrypted thinking. Gateways pass it on, so any may come by any API.
var badSignature = []string{
	"invalid signature in thinking", "invalid data in redacted_thinking", // Anthropic
	"corrupted thought signature", "invalid thought signature", "thought signature is not valid", // Gemini
	"invalid_encrypted_content",              // OpenAI
	"decrypt the provided encrypted_content", // xAI
}

// History returns the messages without the provider's state that the server has refused. A signature can be tied to an
// account, to the machine behind a router, or to a prefix that compaction has changed, and would then fail every request.
//
// Servers seldom say which one is bad, so a refusal takes all there are so far. It is remembered by the last reply
// that had one, so later replies, and other sessions, keep theirs.
func (o *Offer) History(messages []model.Message) []model.Message {
	offered := false
	for i, m := range slices.Backward(messages) {
		name := stateName(m)
		switch {
		case name == "":
		case o.refused(name):
			o.notice("its server refuses the signatures of its earlier thinking, so requests go without that")
			return withoutState(messages, i+1)
		case !offered:
			o.made = append(o.made, option{name, badSignature})
			offered = true
		}
	}
	return messages
}

// stateName identifies a reply by its state and that of its calls. It is "" if there is none.
func stateName(m model.Message) string {
	state := slices.Clip(m.ProviderState)
	for _, call := range m.Calls {
		state = append(state, call.ProviderState...)
	}
	if len(state) == 0 {
		return ""
	}
	return event.Hash(state)
}

// withoutState returns a copy of the messages in which the first n are as if another model had made them.
func withoutState(messages []model.Message, n int) []model.Message {
	out := slices.Clone(messages)
	for i := range out[:n] {
		m := &out[i]
		m.ProviderState = nil
		m.Calls = slices.Clone(m.Calls)
		for j := range m.Calls {
			m.Calls[j].ProviderState = nil
		}
	}
	return out
}
