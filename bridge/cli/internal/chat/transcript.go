package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/cli/internal/paint"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

const (
	replayedTurns = 30
	promptLines   = 20 // that are shown of a prompt
)

// transcript turns records into lines for the scrollback.
type transcript struct {
	session *core.Session
	style   paint.Style
	shown   int      // the Seq of the last record
	lines   []string // finished, and not yet printed
	tight   bool     // the last block is one line about a call, which the next such may follow directly

	text       paint.Stream
	replying   bool   // a reply has begun
	speaking   bool   // part of it is in lines
	thought    string // the end of what the model is thinking
	calls      []*call
	asked      []event.Record // questions that have not been put
	unanswered *call          // whose question is printed, so that the next waits until its answer is too
	aside      []string       // what the user said in the middle of a reply or a call, which waits for its end
}

// show is the one place where a type of record gets its look.
func (t *transcript) show(r event.Record) {
	for _, c := range event.Calls(r.Body) {
		t.call(c.ID).args = c.Args
	}
	switch b := r.Body.(type) {
	case event.Prompt:
		t.prompt(Words(b.Parts, t.session.Status().Workspace))
	case event.Steer:
		t.aside = append(t.aside, Words(b.Parts, t.session.Status().Workspace))
	case event.Command:
		t.prompt(b.Text)
	case event.Text:
		t.stream(b)
	case event.Reply:
		t.endReply()
	case event.Notice:
		t.block(t.style.Markdown(b.Text))
	case event.Retry:
		t.endReply()
		t.warn(b.Text)
	case event.Compacted:
		t.block(t.wrapped(t.style.Dim, b.Words()))
	case event.Judged:
		c := t.call(b.Call)
		c.action, c.doubt = &b.Action, b.Doubt
		if b.Decision.Verdict == permissions.Ask {
			t.asked = append(t.asked, r)
		}
	case event.Answer:
		t.answered(b)
	case event.Start:
		t.call(b.Call).started = true
	case event.Output:
		t.call(b.Call).output.write(b.Text)
	case event.Result:
		t.result(b)
	case event.End:
		t.ended(b)
	}
}

func (t *transcript) catchUp() {
	for _, r := range t.session.Records()[t.shown:] {
		t.show(r)
		t.flushAside()
		t.shown = r.Seq
	}
}

// replay shows the last turns of a session that was opened again.
func (t *transcript) replay() {
	var starts []int
	for i, r := range t.session.Records() {
		if _, ok := r.Body.(event.Prompt); ok {
			starts = append(starts, i)
		}
	}
	if earlier := len(starts) - replayedTurns; earlier > 0 {
		t.shown = starts[earlier]
		t.block(t.wrapped(t.style.Dim, fmt.Sprintf("… %d earlier turns are in: tenon sessions show %s", earlier, t.session.ID())))
	}
	t.catchUp()
	t.asked = nil
}

// Words is a stored message much as the user typed it.
func Words(parts []event.Part, workspace string) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Path != "" {
			part.Path = short(part.Path, workspace)
		}
		if part.Source() != "" {
			part.Text = "@" + part.Source()
		} else if part.Image != "" {
			part.Text = "[image]"
		}
		text.WriteString(part.Text)
	}
	return text.String()
}

func short(path, workspace string) string {
	if rel, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func (t *transcript) prompt(text string) {
	t.block(t.clip(t.hanging(t.style.Accent("> "), t.style.Bold, text), promptLines))
}

func (t *transcript) stream(piece event.Text) {
	if piece.Thought {
		t.thought += piece.Text
		t.thought = strings.ToValidUTF8(t.thought[max(len(t.thought)-1000, 0):], "")
		return
	}
	t.replying, t.thought = true, ""
	t.speak(t.text.Add(t.style, piece.Text))
}

func (t *transcript) speak(lines string) {
	if lines == "" {
		return
	} else if !t.speaking {
		lines = "\n" + lines
	}
	t.speaking = true
	t.add(strings.TrimSuffix(lines, "\n"))
}

func (t *transcript) endReply() {
	t.speak(t.text.Flush(t.style))
	t.replying, t.speaking, t.thought = false, false, ""
}

func (t *transcript) flushAside() {
	if t.replying || slices.ContainsFunc(t.calls, func(c *call) bool { return c.started }) {
		return
	}
	for _, words := range t.aside {
		t.prompt(words)
	}
	t.aside = nil
}

// settle prints what is still in the live lines when a turn stops.
func (t *transcript) settle() {
	t.unanswered = nil
	t.endReply()
	for _, c := range slices.Clone(t.calls) {
		if c.started {
			t.result(event.Result{Call: c.id, Status: event.NotRun})
		}
		c.announced = false // it is shown anew if the turn is continued
	}
	t.flushAside()
}

func (t *transcript) ended(end event.End) {
	t.settle()
	if end.Reason == event.Failed {
		t.fail(end.Error)
		if !strings.Contains(end.Error, "send /") { // most name the command that helps
			t.add(t.wrapped(t.style.Dim, "Send /continue to try again."))
		}
	} else if words := display.Stopped(end); words != "" {
		t.warn(words)
	}
}
