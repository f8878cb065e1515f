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
	// or with an error that names the cause and the next step.
	Stream(ctx context.Context, req Request) iter.Seq2[Chunk, error]
}

// Request is a whole conversation. Every call in it is followed by its result.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	Effort   string // "low", "medium", "high", or empty for the model's default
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

	// Thought, and the Echo of each call, are given only to the model that made them.
	Thought string
	Calls   []event.Call // their arguments are always a JSON object

	Call int // the call that a result is for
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
	Usage event.Usage
	Cut   bool // the model ran into its output limit
}
