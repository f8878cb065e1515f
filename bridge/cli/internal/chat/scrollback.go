package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/cli/internal/paint"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

const (
	replayedTurns = 30
	promptLines   = 20 // that are shown of a prompt
)

// scrollback is the view that draws finished lines.
type scrollback struct {
	session    *core.Session
	transcript transcript.Transcript
	style      paint.Style
	height     int      // of the window
	whole      bool     // nothing is clipped
	lines      []string // finished, and not yet printed
	tight      bool     // the last block is one line about a call, which the next such may follow directly

	text       paint.Stream
	replying   bool   // a reply has begun
	speaking   bool   // part of it is in lines
	thought    string // the end of what the model is thinking
	calls      []*call
	asked      []*transcript.Call // questions that have not been put
	unanswered *call              // whose question is printed, so that the next waits until its answer is too
	steers     []string           // what the user said in the middle of a reply or a call, which waits for its end
	asides     []string           // painted

	lastPrompt int                         // where it starts in lines, if none has been taken
	replies    map[*transcript.Turn]string // the last of each that had text
	command    string                      // the name of the last
	tallDiff   []string                    // its answer, if that is a diff which the window cannot hold
}

// catchUp draws the records that have come since it was last called.
func (t *scrollback) catchUp() {
	for r := range t.session.Between(t.transcript.Seq, t.session.Seq()) {
		t.transcript.Add(r, t)
		t.flushSteers()
		t.flushAsides()
	}
}

// replay shows the last turns of a session that was opened again.
func (t *scrollback) replay() {
	t.replies = map[*transcript.Turn]string{}
	if earlier, before := t.session.TurnsBefore(replayedTurns); earlier > 0 {
		t.transcript.Replay(t.session.Between(0, before), nil)
		note := fmt.Sprintf("… %d earlier turns are in: tenon sessions show %s", earlier, t.session.ID())
		t.block(t.wrapped(t.style.Dim, note))
	}
	t.catchUp()
}

func (t *scrollback) Message(m transcript.Message) {
	words := display.Words(m.Parts, t.transcript.Workspace)
	switch m.Kind {
	case transcript.Steer:
		t.steers = append(t.steers, words)
		return
	case transcript.Command:
		t.command, _ = CutCommand(words)
		t.tallDiff = nil
	case transcript.Prompt:
		t.lastPrompt = len(t.lines)
	}
	t.prompt(words)
}

func (t *scrollback) Replied(r transcript.Reply) {
	t.endReply()
	if strings.TrimSpace(r.Text) != "" {
		t.replies[t.transcript.Last()] = r.Text
	}
}

func (t *scrollback) Note(n transcript.Note) {
	switch n.Kind {
	case transcript.Notice:
		t.block(t.style.Markdown(n.Text))
	case transcript.Answer:
		t.printAnswer(t.style.Markdown(n.Text))
	case transcript.Retry:
		t.endReply()
		t.warn(n.Text)
	case transcript.Compaction:
		t.block(t.wrapped(t.style.Dim, n.Text))
	}
}

// printAnswer leaves most of a tall diff to the pager.
func (t *scrollback) printAnswer(painted string) {
	const around = 5 // rows of the command and of the live lines
	if lines := strings.Split(painted, "\n"); t.command == "/diff" && len(lines)+around > t.height {
		t.tallDiff = lines
		painted = t.clip(painted, 1)
	}
	t.block(painted)
}

// aside prints news that may come at any time, but not into the middle of a reply or between a question and its answer.
func (t *scrollback) aside(painted string) { t.asides = append(t.asides, painted) }

func (t *scrollback) flushAsides() {
	if t.replying || t.unanswered != nil {
		return
	}
	for _, painted := range t.asides {
		t.block(painted)
	}
	t.asides = nil
}

func (t *scrollback) prompt(text string) {
	t.block(t.clip(t.hanging(t.style.Accent("> "), t.style.Bold, text), promptLines))
}

func (t *scrollback) Text(piece event.Text) {
	if piece.Thought {
		t.thought += piece.Text
		t.thought = strings.ToValidUTF8(t.thought[max(len(t.thought)-1000, 0):], "")
		return
	}
	t.replying = true
	t.thought = ""
	t.addReplyLines(t.text.Add(t.style, piece.Text))
}

func (t *scrollback) addReplyLines(lines string) {
	if lines == "" {
		return
	}
	if !t.speaking {
		lines = "\n" + lines
	}
	t.speaking = true
	t.add(strings.TrimSuffix(lines, "\n"))
}

func (t *scrollback) endReply() {
	t.addReplyLines(t.text.Flush(t.style))
	t.replying = false
	t.speaking = false
	t.thought = ""
}

func (t *scrollback) flushSteers() {
	if t.replying || slices.ContainsFunc(t.calls, func(c *call) bool { return c.Started }) {
		return
	}
	for _, words := range t.steers {
		t.prompt(words)
	}
	t.steers = nil
}

// flushLive prints what is still in the live lines when a turn stops.
func (t *scrollback) flushLive() {
	t.unanswered = nil
	t.endReply()
	for _, c := range slices.Clone(t.calls) {
		if c.Started {
			t.printResult(c, event.Result{Status: event.NotRun})
		}
	}
	t.calls = nil // each is shown anew if the turn is continued
	t.flushSteers()
}

func (t *scrollback) Ended(end transcript.End) {
	if end.Command {
		if why := display.ErrorOf(end); why != "" {
			t.fail(why)
		}
		return
	}
	t.flushLive()
	if line := display.Changed(end); line != "" {
		t.block(t.wrapped(t.style.Dim, line))
	}
	if end.Reason == event.Failed {
		t.fail(end.Error)
	} else if words := display.Stopped(end.End, t.transcript.Last()); words != "" {
		t.warn(words)
	}
}
