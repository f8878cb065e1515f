// Package history is a conversation as search_session sees it: every message, call and result, whole, whatever a
// compaction has left out. It imports only event and text, so that a tool can use it without the loop.
package history

import (
	"context"
	"fmt"
	"iter"

	"github.com/tenon/tenon/core/event"
)

// ToolName is the tool that searches a history.
const ToolName = "search_session"

// Entry is a message, a call or a result.
type Entry struct {
	ID     string // by which it is reopened
	About  string // whose it is, such as "the user, turn 3"
	Text   string
	Images []event.Part
}

// History is one agent's conversation.
type History struct {
	Entries iter.Seq2[Entry, error] // the latest first; an error ends them
	Blob    func(name string) ([]byte, error)
	// Mask hides secrets. An entry passes through it before it is matched or cut, since half a secret would pass.
	Mask func(string) string
}

type key struct{}

// With returns the context in which a call of that history's agent runs.
func With(ctx context.Context, h History) context.Context { return context.WithValue(ctx, key{}, h) }

// From returns the history of the agent whose call is running, if there is a session.
func From(ctx context.Context) (History, bool) {
	h, ok := ctx.Value(key{}).(History)
	return h, ok
}

// Open returns the entry that has an ID.
func (h History) Open(id string) (Entry, error) {
	for e, err := range h.Entries {
		if err != nil {
			return Entry{}, err
		}
		if e.ID == id {
			e.Text = h.Mask(e.Text)
			return e, nil
		}
	}
	return Entry{}, fmt.Errorf("there is no entry %.80q; find its id with a query", id)
}
