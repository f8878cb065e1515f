package history

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// Open is the status of a call that has no result.
const Open = "open"

// maxIndexed is how many bytes of a call's arguments, and of its result, are in the index.
const maxIndexed = 2 << 10

// Call is a tool call as the index has it.
type Call struct {
	Session   string    `json:"session"`
	Workspace string    `json:"workspace"`
	ID        int       `json:"call"`
	Time      time.Time `json:"time"`
	Tool      string    `json:"tool"`
	Status    string    `json:"status"`
	Title     string    `json:"title"` // for a command, the command
	Args      string    `json:"args"`  // their values, one a line
	Result    string    `json:"result"`

	Origin event.Origin `json:"origin,omitempty"`
}

// text is what a query is matched against.
func (c *Call) text() string {
	return strings.ToLower(c.Tool + "\n" + c.Title + "\n" + c.Args + "\n" + c.Result)
}

// collector is the view that indexes each call once it has its result.
type collector struct {
	transcript.Ignore
	calls map[int]*Call
}

func (v collector) Settled(c *transcript.Call) { v.calls[c.ID] = indexed(c) }

func callsOf(records iter.Seq[event.Record]) map[int]*Call {
	calls := map[int]*Call{}
	for _, c := range transcript.Read(records, collector{calls: calls}).Unsettled() {
		if calls[c.ID] == nil {
			calls[c.ID] = indexed(c)
		}
	}
	return calls
}

func indexed(c *transcript.Call) *Call {
	var args any = c.Args
	_ = json.Unmarshal([]byte(c.Args), &args) // what is not JSON is searched as it is
	call := &Call{
		ID: c.ID, Time: c.Time, Tool: c.Tool, Origin: c.Origin, Status: Open,
		Title: clip(cmp.Or(c.Judged.Action.Command, c.Judged.Action.Title)),
		Args:  clip(strings.Join(values(args), "\n")),
	}
	if c.Result != nil {
		call.Status = string(c.Result.Status)
		call.Result = clip(c.Result.Text)
	}
	return call
}

// values lists the strings in a JSON value, so that a query need not know JSON's escapes.
func values(v any) (texts []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			texts = append(texts, values(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts = append(texts, values(v[key])...)
		}
	}
	return texts
}

// clip keeps both ends, since how a command came out is at its end.
func clip(text string) string {
	if len(text) <= maxIndexed {
		return text
	}
	return strings.ToValidUTF8(text[:maxIndexed/2]+"\n…\n"+text[len(text)-maxIndexed/2:], "")
}
