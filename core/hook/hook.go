// Package hook lets the user's own code take part in a turn at five points.
// A hook can add text and can deny a call, but has no way to allow one.
//
// It imports neither the loop nor any wire format. The JSON names here are what
// commands and plugins read and write.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/bounded"
)

// defaultTimeout is how long a hook may take unless it says otherwise.
const defaultTimeout = 30 * time.Second

// Point is a moment in a turn.
type Point string

// The points.
const (
	TurnStart  Point = "turn_start"  // before the model's first step
	BeforeTool Point = "before_tool" // a call is prepared, and not yet asked about
	AfterTool  Point = "after_tool"  // a call has run, and its files are not yet read back
	TurnWait   Point = "turn_wait"   // a question waits for the user, whose answer does not wait for the hook
	TurnEnd    Point = "turn_end"    // unless the turn was cancelled or interrupted
)

// Event is a hook's input. The hook must not change it.
type Event struct {
	Point     Point  `json:"point"`
	Session   string `json:"session"`
	Workspace string `json:"workspace"`

	Prompt string `json:"prompt,omitempty"` // at TurnStart
	// Records is the session so far, at TurnStart. Only a Go function gets it.
	Records []event.Record `json:"-"`
	Turn    Turn           `json:"-"` // likewise

	// These are given before and after a tool, and but for Args at TurnWait.
	Tool    string          `json:"tool,omitempty"`
	As      []string        `json:"as,omitempty"` // the other tools whose work it does, as a patch does edit_file's
	Args    json.RawMessage `json:"args,omitempty"`
	Agent   string          `json:"agent,omitempty"`   // the type of the sub-agent that calls, if one does
	Paths   []string        `json:"paths,omitempty"`   // the absolute paths that the call names
	Changes []string        `json:"changes,omitempty"` // those of Paths that it writes, and does not remove
	Command string          `json:"command,omitempty"`

	Question string       `json:"question,omitempty"` // at TurnWait, the model's question or the title of the call
	Status   event.Status `json:"status,omitempty"`   // at AfterTool
	Reason   event.Reason `json:"reason,omitempty"`   // at TurnEnd
	Text     string       `json:"text,omitempty"`     // the call's result, or the turn's last reply
}

// Turn is a turn that starts.
type Turn struct {
	Seq   int       // of its prompt
	Time  time.Time // of its prompt
	Model string    // that the session had then

	// These are of the turns that no summary stands for, and not of their sub-agents.
	Told  []event.Context // by hooks, with the prompts
	Calls []Call
}

// Call is a call with its result, if it has one. That may lack a long text which a compaction has cleared.
type Call struct {
	event.Call
	Result *event.Result
}

// Reply is what a hook answers. The zero value changes nothing.
type Reply struct {
	Deny   string `json:"deny,omitempty"`   // at BeforeTool, why the call must not run
	Tell   string `json:"tell,omitempty"`   // at TurnStart and AfterTool, text for the model
	Notice string `json:"notice,omitempty"` // text for the user
}

// Hook is a function at a point. The hooks of one event run in order, but those of
// parallel calls and of other sessions run concurrently.
type Hook struct {
	Name    string
	On      Point
	Tools   []string      // at the tool points, names or patterns such as "git_*"; every tool if empty
	Timeout time.Duration // 30 seconds if zero
	// ReadOnly promises that Run changes no file of the workspace, which spares a checkpoint around it.
	ReadOnly bool
	// NoRecords promises that Run does not use Event.Records, which spares reading the whole journal at each turn.
	NoRecords bool
	// Run must return soon after ctx ends. At BeforeTool its failure denies the call.
	// Elsewhere the user is told of it, and the turn goes on.
	Run func(ctx context.Context, e Event) (Reply, error)
}

// Wants reports whether the hook is for this event.
func (h Hook) Wants(e Event) bool {
	if h.On != e.Point {
		return false
	}
	if e.Tool == "" || len(h.Tools) == 0 {
		return true
	}
	return h.names(e.Tool) || slices.ContainsFunc(e.As, h.names)
}

func (h Hook) names(tool string) bool {
	return slices.ContainsFunc(h.Tools, func(pattern string) bool {
		matches, err := path.Match(pattern, tool)
		return matches || err != nil // a malformed pattern matches, so that a typo cannot disable a guard
	})
}

// Call runs the hook within its timeout. A panic, or a failure to return, becomes an error.
func (h Hook) Call(ctx context.Context, e Event) (Reply, error) {
	// The errors say "it", because the caller names the hook.
	return bounded.Call(ctx, "it", cmp.Or(h.Timeout, defaultTimeout), func(ctx context.Context) (Reply, error) {
		reply, err := h.Run(ctx, e)
		if ctx.Err() != nil { // a reply that comes late does not count
			return Reply{}, context.Cause(ctx)
		}
		return reply, err
	})
}
