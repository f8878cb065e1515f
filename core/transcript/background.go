package transcript

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
)

const wantsHost = "The background command %s wants to connect to `%s`, and waits. " +
	"Send `/background allow %[1]s` to let it, or `/background stop %[1]s`."

// Running lists the calls whose commands run in the background, the oldest first.
func (t *Transcript) Running() []*Call { return slices.Clone(t.running) }

// BackgroundChanged is the call that a change of the aspect Background is about.
func (t *Transcript) BackgroundChanged() *Call { return t.background }

func (t *Transcript) addBackground(b event.Background, view View) {
	c := t.calls[b.Call]
	if i := slices.IndexFunc(t.running, func(c *Call) bool { return c.ID == b.Call }); i >= 0 {
		c = t.running[i]
	}
	if c == nil { // this reader began after the call
		return
	}
	was := c.Background
	c.Background = &b
	t.background = c
	if was == nil {
		t.running = append(t.running, c)
	}
	if b.Ended {
		t.running = slices.DeleteFunc(t.running, func(other *Call) bool { return other == c })
	}
	view.Changed(Background)
	for _, host := range b.Wants {
		if was == nil || !slices.Contains(was.Wants, host) {
			view.Note(Note{Kind: Notice, Text: fmt.Sprintf(wantsHost, b.ID, host)})
		}
	}
}
