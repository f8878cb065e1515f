package prompt

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
)

//go:embed summary.md
var summarise string

// Sizes are guessed from bytes, on the high side, until a provider has counted them.
const (
	bytesPerToken  = 3
	tokensPerImage = 1500
)

func clearable(output string, images int) bool { return len(output) > 4*len(cleared) || images > 0 }

func tokens(entries []entry) (n int) {
	for _, e := range entries {
		size := len(e.Text) + len(e.Thought)
		for _, c := range e.Calls {
			size += len(c.Tool) + len(c.Args)
		}
		n += 4 + size/bytesPerToken + len(e.Images)*tokensPerImage
	}
	return n
}

// Tokens is about how many a request takes, with these tools.
func (c *Conversation) Tokens(tools []model.Tool) int {
	if c.measured > 0 {
		return c.measured + tokens(c.entries[c.counted:])
	}
	size := len(c.system)
	for _, t := range tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return size/bytesPerToken + tokens(c.entries)
}

// Shortening is a way to make the conversation shorter. It parts the history
// only between steps, so a call stays with its result.
type Shortening struct {
	event.Compacted
	old  []entry // what a summary must stand for; none if dropping output is enough
	task string
}

// Shorten finds the mildest way to free at least need tokens of a window, or as
// many as it can. The latest fifth of the window is spared while anything else is
// left. It reports false if less than least would be freed.
func (c *Conversation) Shorten(window, need, least int) (Shortening, bool) {
	keep := len(c.entries)
	for size, i := 0, len(c.entries)-1; i >= 0; i-- {
		if size += tokens(c.entries[i : i+1]); size > window/5 && keep < len(c.entries) {
			break
		} else if i == 0 || c.entries[i-1].place != c.entries[i].place {
			keep = i
		}
	}
	if s, freed := c.clearing(c.entries[:keep]); freed >= max(need, 1) {
		return s, true
	}
	if keep < len(c.entries) && tokens(c.fresh(keep)) >= max(least, 1) {
		return c.summarising(keep, c.entries[keep].place), true
	}
	s, freed := c.clearing(c.entries)
	return s, freed >= max(need, least, 1)
}

// ShortenAll is a summary of everything, but for a step that still has open calls.
func (c *Conversation) ShortenAll() (Shortening, bool) {
	keep := slices.IndexFunc(c.entries, func(e entry) bool { return !e.place.Before(c.end) })
	if keep < 0 {
		keep = len(c.entries)
	}
	return c.summarising(keep, c.end), c.past.From.Before(c.end) && keep > 0
}

// fresh is the entries before keep that no summary stands for yet.
func (c *Conversation) fresh(keep int) []entry {
	if c.past.Summary == "" || keep == 0 {
		return c.entries[:keep]
	} else if !c.past.From.Before(c.entries[keep].place) {
		return nil
	}
	return c.entries[1:keep]
}

func (c *Conversation) clearing(entries []entry) (s Shortening, freed int) {
	s.Compacted = event.Compacted{Cleared: c.past.Cleared, From: c.past.From, Summary: c.past.Summary}
	for i, e := range entries {
		if e.Role == model.ToolResult && e.Call > c.past.Cleared && clearable(e.Text, len(e.Images)) {
			s.Cleared, freed = e.Call, freed+tokens(entries[i:i+1])-len(cleared)/bytesPerToken
		}
	}
	return s, freed
}

func (c *Conversation) summarising(keep int, from event.Place) Shortening {
	s := Shortening{Compacted: event.Compacted{Cleared: c.past.Cleared, From: from}, old: c.entries[:keep]}
	if from.Turn == c.end.Turn && from.Step > 0 {
		s.task = c.task
	}
	return s
}

// NeedsSummary reports whether a model must be asked, with Request, before the shortening can be recorded.
func (s Shortening) NeedsSummary() bool { return len(s.old) > 0 }

// Request asks for the summary, in a request that fits the window. It is plain
// text, so it needs no tools and suits any model.
func (s Shortening) Request(window int, focus string) model.Request {
	room := window * bytesPerToken / 2
	var all strings.Builder
	// The first of these caps on a tool's words that lets the whole fit is used.
	for _, most := range []int{4000, 600, 100} {
		all.Reset()
		for _, e := range s.old {
			if e.Role == model.ToolResult {
				e.Text = text.Clip(e.Text, most)
			}
			fmt.Fprintf(&all, "## %s\n%s\n", e.Role, text.Clip(e.Text, room/2))
			for _, c := range e.Calls {
				fmt.Fprintf(&all, "Calls %s %s\n", c.Tool, text.Clip(c.Args, most))
			}
		}
		if all.Len() <= room {
			break
		}
	}
	ask := "<conversation>\n" + text.Clip(all.String(), room) + "</conversation>\n\nWrite the summary. " + focus
	return model.Request{System: summarise, Messages: []model.Message{{Role: model.User, Text: strings.TrimSpace(ask)}}}
}

// With completes the shortening with the summary. The request that is being worked on stays word for word.
func (s Shortening) With(summary string, window int) event.Compacted {
	if s.Summary = text.Clip(strings.TrimSpace(summary), window*bytesPerToken/8); s.task != "" {
		s.Summary += "\n\nThe user's latest request was:\n" + text.Clip(s.task, window*bytesPerToken/8)
	}
	return s.Compacted
}
