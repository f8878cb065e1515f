package memory

import (
	"iter"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/transcript"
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

// reading is a session as memory sees it.
type reading struct {
	transcript.Transcript
	turns     map[*transcript.Turn]*turn
	compacted int // the Seq of the last compaction
}

// turn is what memory keeps of one. Its entries leave out the text of files, pages
// and output: that is the bulk, and anyone may have written it.
type turn struct {
	entries  []entry
	switched bool      // the model was changed in it, and nothing after that is kept
	updated  time.Time // of its last entry
}

func read(records iter.Seq[event.Record]) *reading {
	r := &reading{turns: map[*transcript.Turn]*turn{}}
	view := &reader{reading: r}
	for record := range records {
		r.Add(record, view)
	}
	return r
}

// parts is the enrolled turns that stand, as far as the record through.
func (r *reading) parts(enrolled map[string]string, through int) (parts []part) {
	for _, t := range r.Turns {
		name := enrolled[stamp(t.Seq, t.Time)]
		if name == "" || time.Since(r.turns[t].updated) > oldest {
			continue
		}
		for _, e := range r.turns[t].entries {
			if e.seq > through {
				break
			}
			if n := len(parts); n == 0 || parts[n-1].name != name || parts[n-1].model != t.Model {
				parts = append(parts, part{name: name, model: t.Model})
			}
			last := &parts[len(parts)-1]
			last.entries = append(last.entries, e)
		}
	}
	return parts
}

// reader is the view that fills a reading.
type reader struct {
	transcript.Ignore
	*reading
	said strings.Builder // of the reply that is streaming
}

// current is the last turn, or a stand-in before the first.
func (r *reader) current() *turn {
	if r.turns[r.Last()] == nil {
		r.turns[r.Last()] = &turn{}
	}
	return r.turns[r.Last()]
}

func (r *reader) add(e entry) {
	t := r.current()
	t.updated = r.Time
	if !t.switched {
		e.seq = r.Seq
		t.entries = append(t.entries, e)
	}
}

func (r *reader) addText(who, text string) {
	if line := safeLine(text); line != "" {
		r.add(entry{text: who + ": " + line})
	}
}

func (r *reader) addParts(who string, parts []event.Part) {
	var typed strings.Builder
	for _, p := range parts {
		if p.Source() != "" {
			p.Text = " @" + p.Source() + " "
		}
		typed.WriteString(p.Text)
	}
	r.addText(who, typed.String())
	for _, p := range parts {
		if p.Image != "" {
			r.add(entry{text: who + ": [an image]", image: p})
		}
	}
}

func (r *reader) Message(m transcript.Message) {
	if m.Kind != transcript.Command {
		r.current() // even a prompt with no words has its turn
		r.addParts("User", m.Parts)
	}
}

func (r *reader) Text(piece event.Text) {
	if !piece.Thought {
		r.said.WriteString(piece.Text)
	}
}

func (r *reader) Replied(transcript.Reply) { r.addSaid() }

func (r *reader) Ended(end transcript.End) {
	if !end.Command {
		r.addSaid()
	}
}

func (r *reader) addSaid() {
	r.addText("Agent", r.said.String())
	r.said.Reset()
}

func (r *reader) Note(n transcript.Note) {
	switch n.Kind {
	case transcript.Retry:
		r.said.Reset()
	case transcript.Compaction:
		r.compacted = r.Seq
	}
}

func (r *reader) Judged(c *transcript.Call)   { r.addText("Tool", text.Head(c.Judged.Action.Title, 200)) }
func (r *reader) Answered(c *transcript.Call) { r.addText("User", c.Answer.Text) }

func (r *reader) Settled(c *transcript.Call) {
	if c.Result.Status != event.OK {
		r.addText("Tool", "["+string(c.Result.Status)+"]")
	}
	r.addParts("Tool", c.Result.Images)
}

func (r *reader) Changed(what transcript.Aspect) {
	if last := r.Last(); what == transcript.Settings && last != nil && r.Settings.Model != last.Model {
		r.current().switched = true
	}
}
