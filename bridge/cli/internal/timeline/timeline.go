// Package timeline lists what happened in a session, for a terminal or as Markdown.
package timeline

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/permissions"
)

// entry is one thing that happened. Its label is tenon's word; the rest may be anyone's.
type entry struct {
	time        time.Time
	turn        int // that it begins, or 0
	label, head string
	body        string
	long        bool // the body is shortened unless all is asked for
	optional    bool // it is left out unless all is asked for
}

// Usage says what some replies took, in tokens and money.
func Usage(u event.Usage) string {
	if u.Input+u.Output == 0 {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%s in, %s out, %s", count(u.Input), count(u.Output), cost(u)), ", ")
}

// BriefUsage is the cost, or where that is unknown the count of tokens.
func BriefUsage(u event.Usage) string {
	if u.Input+u.Output == 0 {
		return ""
	}
	return cmp.Or(cost(u), count(u.Input+u.Output))
}

func cost(u event.Usage) string {
	switch {
	case u.Cost >= 0.1:
		return fmt.Sprintf("$%.2f", u.Cost)
	case u.Cost > 0:
		return fmt.Sprintf("$%.4f", u.Cost)
	}
	return ""
}

func count(n int) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

// builder is the view that makes the entries.
type builder struct {
	transcript transcript.Transcript
	entries    []entry // that are not yielded yet
	judged     int     // the call that has the latest entry
	printed    map[int]*strings.Builder
	said       strings.Builder // of the last entry, while its pieces come
}

func entriesOf(records iter.Seq[event.Record]) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		t := &builder{printed: map[int]*strings.Builder{}}
		for r := range records {
			t.transcript.Add(r, t)
			for ; len(t.entries) > 1; t.entries = t.entries[1:] { // the last may still get more text
				if !yield(t.entries[0]) {
					return
				}
			}
		}
		// A call that is still running has only what it printed so far.
		if printed := t.printed[t.judged]; printed != nil {
			t.add(entry{label: "output", body: printed.String(), long: true})
		}
		for _, e := range t.entries {
			if !yield(e) {
				return
			}
		}
	}
}

func (t *builder) add(e entry) {
	e.time = t.transcript.Time
	t.entries = append(t.entries, e)
}

func (t *builder) Changed(what transcript.Aspect) {
	if what != transcript.Settings {
		return
	}
	s := t.transcript.Settings
	words := append([]string{s.Model, "mode " + string(s.Mode)}, s.Dirs...)
	if s.Effort != "" {
		words[0] += " at " + s.Effort + " effort"
	}
	t.add(entry{label: "settings", head: strings.Join(words, ", "), body: s.System, long: true})
}

func (t *builder) Message(m transcript.Message) {
	switch m.Kind {
	case transcript.Prompt:
		t.add(entry{turn: t.transcript.Last().Number, label: "user", body: typed(m.Parts)})
	case transcript.Steer:
		t.add(entry{label: "steered", body: typed(m.Parts)})
	case transcript.Command:
		t.add(entry{label: "user", head: typed(m.Parts)})
	}
}

func (t *builder) Text(piece event.Text) {
	label := "model"
	if piece.Thought {
		label = "thought"
	}
	if len(t.entries) == 0 || t.entries[len(t.entries)-1].label != label {
		t.said.Reset()
		t.add(entry{label: label, optional: piece.Thought})
	}
	t.said.WriteString(piece.Text)
	t.entries[len(t.entries)-1].body = t.said.String()
}

// A reply is shown by its text and its calls, and a start by its result.

func (*builder) Replied(transcript.Reply) {}
func (*builder) Started(*transcript.Call) {}

func (t *builder) Note(n transcript.Note) {
	switch n.Kind {
	case transcript.Notice, transcript.Answer:
		t.add(entry{label: "tenon", body: n.Text})
	case transcript.Retry:
		t.add(entry{label: "retry", body: n.Text})
	case transcript.Compaction:
		t.add(entry{label: "compacted", head: n.Text, body: n.Detail, long: true})
	case transcript.System:
		t.add(entry{label: "system", body: n.Text, optional: true})
	case transcript.Context:
		t.add(entry{label: "context", head: n.Source, body: n.Text, optional: true})
	case transcript.Hooks:
		t.add(entry{label: "context", head: "from hooks", body: n.Text, long: true})
	case transcript.Nudge:
		t.add(entry{label: "nudge", body: n.Text})
	case transcript.SubAgent:
		t.add(entry{label: "sub-agent", head: n.Source, body: n.Text, optional: true})
	case transcript.Spent:
		t.add(entry{label: "spent", head: strings.TrimSuffix(n.Source+"; "+Usage(n.Usage), "; ")})
	}
}

func titleOf(c *transcript.Call) string {
	return cmp.Or(c.Judged.Action.Command, c.Judged.Action.Title, c.Tool)
}

func (t *builder) Judged(c *transcript.Call) {
	t.judged = c.ID
	a, verdict := c.Judged.Action, c.Judged.Decision.Verdict
	var bar string
	if e := c.Judged.Entropy; e != nil {
		bar = display.EntropyBar(*e)
	}
	if q := a.Question; q != nil {
		t.add(entry{label: "question", head: bar, body: strings.Join(append([]string{q.Text}, q.Choices...), "\n- ")})
		return
	}
	e := entry{label: "call", head: titleOf(c), body: c.Args, long: true}
	if a.Command != "" {
		e.head, e.body = "$ "+e.head, ""
	} else if len(a.Changes) == 0 && verdict == permissions.Allow && a.Kind == event.KindRead {
		e.body = ""
	}
	if a.Detail != "" {
		e.body, e.long = a.Detail, false
	}
	if bar != "" {
		e.body = strings.TrimSpace(bar + "\n" + e.body)
	}
	if verdict == permissions.Ask {
		e.label = "question"
	}
	t.add(e)
}

func (t *builder) Requested(request *transcript.Call) {
	j := request.Judged
	e := entry{label: "request", head: j.Action.Title, body: display.Denial(request)}
	if j.Decision.Verdict == permissions.Ask {
		e.label = "question"
	}
	if q := j.Action.Question; q != nil {
		e.body = strings.Join(append([]string{q.Text}, q.Choices...), "\n- ")
	}
	t.add(e)
}

func (t *builder) Answered(c *transcript.Call) {
	t.add(entry{label: "answer", head: string(c.Answer.Choice), body: c.Answer.Text})
}

func (t *builder) Output(c *transcript.Call, text string) {
	if t.printed[c.ID] == nil {
		t.printed[c.ID] = &strings.Builder{}
	}
	t.printed[c.ID].WriteString(text)
}

func (t *builder) Settled(c *transcript.Call) {
	r := c.Result
	e := entry{label: "result", head: string(r.Status), body: display.ResultText(c, *r) + typed(r.Images), long: true}
	if r.Exit != nil {
		e.head += fmt.Sprintf(", exit code %d", *r.Exit)
	}
	if c.ID != t.judged {
		e.head += ": " + titleOf(c)
	}
	// The result of a call that was cut may lack what it printed.
	printed := t.printed[c.ID]
	if printed != nil && r.Status == event.Unknown && !strings.Contains(r.Text, strings.TrimSpace(printed.String())) {
		e.body = printed.String() + "\n" + e.body
	}
	delete(t.printed, c.ID)
	t.add(e)
	if lines := display.ObservedOf(c, t.transcript.Workspace).PlainLines(); lines != nil {
		t.add(entry{label: "files", body: strings.Join(lines, "\n")})
	}
}

func (t *builder) Ended(end transcript.End) {
	if end.Command && end.Reason == event.Done {
		return
	}
	head := string(end.Reason)
	// An interruption is recorded only when the session is next opened, so its time says nothing.
	if !end.Command && end.Reason != event.Interrupted {
		head = fmt.Sprintf("%s after %s; %s", head, end.Took.Round(100*time.Millisecond), Usage(end.Usage))
	}
	t.add(entry{label: "end", head: strings.TrimSuffix(head, "; "), body: end.Error})
}

func typed(parts []event.Part) string {
	var text strings.Builder
	for _, part := range parts {
		switch {
		case part.Image != "":
			fmt.Fprintf(&text, "[%s]", part.MIME)
		case part.Source() != "":
			fmt.Fprintf(&text, "[@%s]", part.Source())
		default:
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
