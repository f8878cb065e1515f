package memory

import (
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
)

const maxEntry = 4 << 10 // bytes

// entry is one thing that was said or done.
type entry struct {
	seq   int // of its last record
	text  string
	image event.Part
}

// part is a run of a session's turns that have one namespace and one model. A turn
// goes only to the model that it began with, so to no server that has not seen it.
type part struct {
	session, name, model string
	entries              []entry
}

// partsOf is the enrolled turns, as far as the record through.
func partsOf(turns []turn, enrolled map[string]string, through int) (parts []part) {
	for _, t := range turns {
		name := enrolled[t.stamp()]
		if name == "" || time.Since(t.records[len(t.records)-1].Time) > oldest {
			continue
		}
		for _, e := range t.entries() {
			if e.seq > through {
				break
			} else if n := len(parts); n == 0 || parts[n-1].name != name || parts[n-1].model != t.model {
				parts = append(parts, part{name: name, model: t.model})
			}
			last := &parts[len(parts)-1]
			last.entries = append(last.entries, e)
		}
	}
	return parts
}

// entries leave out the text of files, pages and output: it is the bulk, and anyone may have
// written it. They end where the model was changed in the middle of the turn.
func (t turn) entries() (all []entry) {
	var said strings.Builder
	for _, r := range t.records {
		add := func(who, text string) {
			if text = oneLine(text); text != "" {
				all = append(all, entry{seq: r.Seq, text: who + ": " + text})
			}
		}
		addParts := func(who string, parts []event.Part) {
			var typed strings.Builder
			for _, p := range parts {
				if p.Source() != "" {
					p.Text = " @" + p.Source() + " "
				}
				typed.WriteString(p.Text)
			}
			add(who, typed.String())
			for _, p := range parts {
				if p.Image != "" {
					all = append(all, entry{r.Seq, who + ": [an image]", p})
				}
			}
		}
		switch b := r.Body.(type) {
		case event.Prompt:
			addParts("User", b.Parts)
		case event.Steer:
			addParts("User", b.Parts)
		case event.Answer:
			add("User", b.Text)
		case event.Judged:
			add("Tool", head(b.Action.Title, 200))
		case event.Result:
			if b.Status != event.OK {
				add("Tool", "["+string(b.Status)+"]")
			}
			addParts("Tool", b.Images)
		case event.Text:
			if !b.Thought {
				said.WriteString(b.Text)
			}
		case event.Retry:
			said.Reset()
		case event.Reply, event.End:
			add("Agent", said.String())
			said.Reset()
		case event.Settings:
			if b.Model != t.model {
				return all
			}
		}
	}
	return all
}
