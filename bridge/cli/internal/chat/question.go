package chat

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// pause is a time with no key. One must pass with the question in view before any
// key counts for it, and one after a key before that counts as the whole answer:
// "a" may be the start of "add a test first".
const pause = 350 * time.Millisecond

// question is the one that is being put.
type question struct {
	seq int // of its record; 0 for none
	event.Judged
	phase phase
	keyed bool // the draft is one key, pressed after the question was seen
	wait  int  // numbers the pauses, since a key starts one anew
	edit  bool // the draft is the plan, as the user edits it
}

type phase int

const (
	printing phase = iota // its lines are on their way to the scrollback
	shown                 // but keys may still be meant for something else
	seen
)

// quiet says that a pause has passed.
type quiet struct{ seq, wait int }

func (q question) open() bool { return q.seq > 0 }

// takesAnswer reports whether the draft is an answer. One begun earlier never is.
func (q question) takesAnswer() bool { return q.open() && q.phase == seen }

// askNext puts the first question that is still open, and drops one that is not.
func (m *model) askNext() tea.Cmd {
	q := &m.question
	if q.open() && !m.session.Asking(q.seq) {
		*q = question{}
	}
	for !q.open() && m.unanswered == nil && len(m.asked) > 0 {
		c := m.asked[0]
		m.asked = m.asked[1:]
		if m.busy() && m.session.Asking(c.Seq) {
			*q = question{seq: c.Seq, Judged: c.Judged}
			m.present(c)
		}
	}
	if !q.open() || q.phase != printing || m.printing || len(m.lines) > 0 {
		return nil
	}
	q.phase = shown
	return m.listen(false)
}

// listen starts a pause. Lone says that a key has just begun the draft.
func (m *model) listen(lone bool) tea.Cmd {
	q := &m.question
	if !q.open() || q.phase == printing {
		return nil
	}
	q.wait++
	q.keyed = lone && q.phase == seen
	return after(pause, quiet{q.seq, q.wait})
}

func (m *model) afterQuiet(msg quiet) {
	switch q := &m.question; {
	case msg != quiet{q.seq, q.wait}:
	case m.picker != nil, m.burst.open(): // the user is at something else, whose end starts a pause anew
	case m.draft.text == "":
		q.phase = seen
		q.edit = false
	case q.keyed:
		if _, words := display.ParseAnswer(m.draft.text, q.Judged); words != m.draft.text || q.wantsEdit(words) {
			m.answer(m.draft.text)
		}
	}
}

func isPlan(j event.Judged) bool { return transcript.KindOf(j) == transcript.Plan }

func (q question) wantsEdit(text string) bool {
	return isPlan(q.Judged) && strings.EqualFold(text, "e")
}

func (m *model) answer(text string) {
	choice, words := display.ParseAnswer(text, m.question.Judged)
	q := &m.question
	if q.wantsEdit(text) {
		q.edit = true
		m.draft.replace(0, len(m.draft.text), q.Action.Question.Text)
		return
	}
	if q.edit && len(strings.Fields(text)) > 1 { // one word is still "y" or "n"
		choice = event.Approve
	}
	m.sendInput(core.Answer{Question: m.question.seq, Choice: choice, Text: words})
	m.question = question{}
	m.clear()
}

// present prints all that there is to judge a call by. None of it is clipped.
func (t *scrollback) present(asked *transcript.Call) {
	c, j := t.call(asked), asked.Judged
	t.unanswered = c
	t.announce(c, 0)
	if detail := display.Detail(asked); detail != "" {
		t.add(t.hanging("  ", plain, detail))
	}
	style := t.style.Warn
	for _, reason := range display.QuestionOf(j).Reasons {
		t.add(t.hanging("  ", style, reason))
		style = t.style.Dim // only the first stands out
	}
}

// offered is the line that says how to answer.
func (m *model) offered() string {
	s, q := m.style, m.question
	switch {
	case !q.takesAnswer() && m.draft.text != "":
		return s.Warn("To answer, first send or clear (Ctrl-U) what you were typing")
	case !q.takesAnswer():
		return s.Dim("…")
	case q.edit:
		return s.Bold("Edit the plan. ") + "Enter approves it; clear it to answer otherwise"
	}
	question := display.QuestionOf(q.Judged)
	if isPlan(q.Judged) { // only this front end has an editor to offer
		no := slices.IndexFunc(question.Options, func(o display.Option) bool { return o.Choice == event.Reject })
		question.Options = slices.Insert(question.Options, no, display.Option{Word: "edit"})
	}
	keys := question.Keys(s.Accent)
	if keys == "" {
		return s.Bold(question.Prompt)
	}
	return s.Bold(question.Prompt+" ") + keys
}
