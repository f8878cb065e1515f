// Package timeline tells a session's records as a story, for a terminal or as Markdown.
package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// entry is one thing that happened. Its label is tenon's word; the rest may be anyone's.
type entry struct {
	time        time.Time
	turn        int // that it begins, or 0
	label, head string
	body        string
	long        bool // the body is shortened unless all is asked for
	aside       bool // it is left out unless all is asked for
}

// Usage words what some replies took.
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

type teller struct {
	entries []entry
	calls   map[int]event.Call
	titles  map[int]string
	judged  int // the call that was told of last
	printed map[int]*strings.Builder
	said    strings.Builder // of the last entry, while its pieces come
	turns   int
	redo    bool
	began   time.Time
	spent   event.Usage
}

func tell(records []event.Record) []entry {
	t := teller{calls: map[int]event.Call{}, titles: map[int]string{}, printed: map[int]*strings.Builder{}}
	for _, r := range records {
		t.spent = t.spent.Plus(event.Took(r.Body))
		for _, c := range event.Calls(r.Body) {
			t.calls[c.ID] = c
		}
		if e := t.entry(r); e.label != "" {
			e.time = r.Time
			t.entries = append(t.entries, e)
		}
	}
	// A call that is still running has only what it printed so far.
	if printed := t.printed[t.judged]; printed != nil {
		t.entries = append(t.entries, entry{time: records[len(records)-1].Time, label: "output", body: printed.String(), long: true})
	}
	return t.entries
}

// entry is the one switch over the types of record. A record that adds no entry gives no label.
func (t *teller) entry(r event.Record) entry {
	switch b := r.Body.(type) {
	case event.Header:
		return entry{label: "system", body: b.System, aside: true}
	case event.Settings:
		words := append([]string{b.Model, "mode " + string(b.Mode)}, b.Dirs...)
		if b.Effort != "" {
			words[0] += " at " + b.Effort + " effort"
		}
		return entry{label: "settings", head: strings.Join(words, ", "), body: b.System, long: true}
	case event.Prompt:
		t.turns, t.began, t.spent = t.turns+1, r.Time, event.Usage{}
		return entry{turn: t.turns, label: "user", body: typed(b.Parts)}
	case event.Steer:
		return entry{label: "steered", body: typed(b.Parts)}
	case event.Command:
		return entry{label: "user", head: b.Text}
	case event.Continue:
		t.began, t.spent = r.Time, event.Usage{}
	case event.Text:
		e := entry{label: "model", body: b.Text}
		if b.Thought {
			e.label, e.aside = "thought", true
		}
		last := &t.entries[len(t.entries)-1] // the header's, at least
		if last.label != e.label {
			t.said.Reset()
			t.said.WriteString(b.Text)
			return e
		}
		t.said.WriteString(b.Text)
		last.body = t.said.String()
	case event.Sub:
		if text, ok := b.Body.(event.Text); ok && !text.Thought {
			return entry{label: "sub-agent", head: t.titles[b.Agent], body: text.Text, aside: true}
		}
	case event.Hooked:
		var told []string
		for _, c := range b.Told {
			told = append(told, c.Source+": "+c.Text)
		}
		if told != nil {
			return entry{label: "context", head: "from hooks", body: strings.Join(told, "\n"), long: true}
		}
	case event.Judged:
		t.judged, t.titles[b.Call] = b.Call, cmp.Or(b.Action.Command, b.Action.Title)
		e := entry{label: "call", head: t.titles[b.Call], body: t.calls[b.Call].Args, long: true}
		bar := ""
		if b.Doubt != nil {
			bar = b.Doubt.Bar()
		}
		if q := b.Action.Question; q != nil {
			return entry{label: "question", head: bar, body: strings.Join(append([]string{q.Text}, q.Choices...), "\n- ")}
		} else if b.Action.Command != "" {
			e.head, e.body = "$ "+e.head, ""
		} else if len(b.Action.Changes) == 0 && b.Decision.Verdict == permissions.Allow && b.Action.Kind == event.KindRead {
			e.body = ""
		}
		if b.Action.Detail != "" {
			e.body, e.long = b.Action.Detail, false
		}
		if bar != "" {
			e.body = strings.TrimSpace(bar + "\n" + e.body)
		}
		if b.Decision.Verdict == permissions.Ask {
			e.label = "question"
		}
		return e
	case event.Answer:
		return entry{label: "answer", head: string(b.Choice), body: b.Text}
	case event.Output:
		t.printed[b.Call] = cmp.Or(t.printed[b.Call], &strings.Builder{})
		t.printed[b.Call].WriteString(b.Text)
	case event.Result:
		e := entry{label: "result", head: string(b.Status), body: b.Text + typed(b.Images), long: true}
		if b.Exit != nil {
			e.head += fmt.Sprintf(", exit code %d", *b.Exit)
		}
		if b.Call != t.judged {
			e.head += ": " + cmp.Or(t.titles[b.Call], t.calls[b.Call].Tool)
		}
		if printed := t.printed[b.Call]; printed != nil && b.Status == event.Unknown && !strings.Contains(b.Text, strings.TrimSpace(printed.String())) {
			e.body = printed.String() + "\n" + e.body
		}
		delete(t.printed, b.Call)
		return e
	case event.End:
		head := strings.TrimSuffix(fmt.Sprintf("%s after %s; %s", b.Reason, r.Time.Sub(t.began).Round(100*time.Millisecond), Usage(t.spent)), "; ")
		if b.Reason == event.Interrupted { // which is recorded only when the session is next opened
			head = string(b.Reason)
		}
		return entry{label: "end", head: head, body: b.Error}
	case event.Notice:
		return entry{label: "tenon", body: b.Text}
	case event.Retry:
		return entry{label: "retry", body: b.Text}
	case event.Nudge:
		return entry{label: "nudge", body: b.Text}
	case event.Context:
		return entry{label: "context", head: b.Source, body: b.Text, aside: true}
	case event.Compacted:
		return entry{label: "compacted", head: b.Words(), body: b.Summary, long: true}
	case event.Spent:
		return entry{label: "spent", head: strings.TrimSuffix(b.On+"; "+Usage(b.Usage), "; ")}
	case event.Rewind:
		t.redo = b.Redo
	case event.Rewound: // so that turns have the numbers that fork takes
		if t.turns--; t.redo {
			t.turns += 2
		}
	case event.Title, event.Start, event.Reply:
	default:
		return entry{label: r.Body.Type()}
	}
	return entry{}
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
