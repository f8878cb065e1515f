// Package model is what the loop needs of a language model. It knows no wire
// format, and imports only event.
package model

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/tenon/tenon/core/event"
)

// Model answers a conversation.
type Model interface {
	// Stream yields the reply as it comes. It ends with a chunk that has a Reply,
	// or with an error that names the cause. It tries once: an *Error tells the loop
	// whether to try again.
	Stream(ctx context.Context, req Request) iter.Seq2[Chunk, error]
}

// Described is a Model that knows its own limits, so that the loop can keep within them.
type Described interface {
	Info(ctx context.Context) Info
}

// Scorer is a Model that knows all the replies that it might give to a request.
type Scorer interface {
	Options(req Request) []Option
}

// Option is a reply that a model might give.
type Option struct {
	Calls []event.Call
	P     float64
}

// Request is a whole conversation. Every call in it is followed by its result.
type Request struct {
	Session  string // the same for requests that share a prefix, for servers that route their cache by it
	System   string
	Messages []Message
	Tools    []Tool
	Effort   string // "none", "low", "medium", "high", "xhigh", "max", or empty for the model's default
	// Tokens asks for Reply.Tokens (logprobs), if the provider can send them with the stream.
	Tokens bool
	// Scoring says that the request is made only to get Reply.Tokens. The reply should then be the likeliest
	// one, and need not stream. A model without logprobs may fail at once with errors.ErrUnsupported.
	Scoring bool
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Role is who a message is from.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role   Role
	Text   string
	Images []Image

	// Thought, ProviderState and the ProviderState of each call are given only to the model that made them.
	Thought       string
	ProviderState json.RawMessage
	Calls         []event.Call // their arguments are always a JSON object

	Call   int  // in a ToolResult, the ID of the call that it answers
	Failed bool // in a ToolResult, the call did not succeed
}

// Image is a picture in one of the formats that models read.
type Image struct {
	MIME string
	Data []byte
}

// Chunk is a piece of a reply.
type Chunk struct {
	Text    string
	Thought string
	Reply   *Reply
}

// Reply is the end of a reply. The loop gives the calls their IDs.
type Reply struct {
	Calls []event.Call
	// ProviderState is what the provider wants back with this reply, such as signed thinking.
	// It is journaled, and comes back in Message.ProviderState as equal JSON, but compacted.
	ProviderState json.RawMessage
	Usage         event.Usage
	Cut           bool    // the model ran into its output limit
	Tokens        []Token // all that the model wrote, its calls included
	// Notices say how the request fell short of what was asked, as with a lower effort. The user sees each once.
	Notices []string
}

// Token is a piece of a reply, with its probability and the likeliest alternatives at its position.
type Token struct {
	Text   string
	P      float64
	Others []Token
}

// Info is what is known of a model. A zero field is not known.
type Info struct {
	ID        string
	Window    int // tokens
	MaxOutput int // tokens
	Vision    *bool
	Price     *Price
	// Budget is the tokens that a conversation is kept within although more would fit, as when the price doubles there.
	Budget int
}

// Price is in US dollars per million tokens.
type Price struct {
	Input, Output         float64
	CacheRead, CacheWrite float64 // zero for the price of Input
	// Tier, if set, is the price of a whole request whose input is over Above tokens.
	Tier  *Price
	Above int
}

// For is the price of a request with so many tokens of input.
func (p *Price) For(input int) *Price {
	if p.Tier != nil && input > p.Above {
		return p.Tier
	}
	return p
}
