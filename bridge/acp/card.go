package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/markdown"
)

// liveTail is how many bytes of a command's output are shown as it runs, in an
// editor with no terminal: there each update must repeat all that is shown.
const liveTail = 4 << 10

// card is a call on the editor's screen.
type card struct {
	// A call that is judged again after /continue gets a new card, where the user is looking.
	id      sdk.ToolCallId
	session sdk.SessionId // that shows it
	action  event.Action
	// past says that it is replayed, and asks nothing. Its diffs are then excerpts, since a session may have
	// hundreds of edits of one large file. Zed draws only the changed lines of a file anyway.
	past     bool
	terminal bool   // its output goes to the editor's display-only terminal
	printed  string // the end of its output so far
}

// cardID names the card of what the gate judged in a record.
func cardID(seq int) sdk.ToolCallId { return sdk.ToolCallId(fmt.Sprint("call-", seq)) }

func (v *view) Judged(judged *transcript.Call) {
	j := judged.Judged
	c := &card{id: cardID(judged.Seq), session: v.sessionOf(j.Agent), action: j.Action}
	c.past = !v.live && (!judged.Waiting() || !v.session.Asking(judged.Seq))
	v.cards[judged.ID] = c
	call := toolCallOf(judged, sdk.ToolCallStatusPending)
	call.Content = v.diffs(c)
	if json.Valid([]byte(judged.Args)) {
		call.RawInput = json.RawMessage(judged.Args)
	}
	if at := j.Action.Location; at.Path != "" {
		call.Locations = []sdk.ToolCallLocation{{Path: at.Path}}
		if at.Line > 0 {
			call.Locations[0].Line = new(int64(at.Line))
		}
	}
	if j.Action.Detail != "" {
		call.Content = textContent(markdown.Block(j.Action.Detail))
	}
	switch q := j.Action.Question; transcript.KindOf(j) {
	case transcript.Unsure:
		call.Content = append(textContent(q.Text+"\n\n"+markdown.Code(display.EntropyBar(*j.Entropy))), call.Content...)
		c.action.Question = nil // once it is answered, it is an ordinary call
	case transcript.Plan:
		call.Content, call.Kind = textContent(q.Text), sdk.ToolKindSwitchMode
		v.showProposal(judged)
	case transcript.Open:
		call.Content = textContent(q.Text)
	}
	if v.hasTerminal(c) && j.Action.Question == nil {
		call.Content = []sdk.ToolCallContent{sdk.ToolTerminalRef(string(c.id))}
		cwd := cmp.Or(j.Action.Workdir, v.transcript.Workspace)
		call.Meta = meta("terminal_info", map[string]any{"terminal_id": c.id, "cwd": cwd})
	}
	v.openCard(judged, call)
}

// toolCallOf is the head of the card of a call or a request.
func toolCallOf(judged *transcript.Call, status sdk.ToolCallStatus) sdk.SessionUpdateToolCall {
	a := judged.Judged.Action
	return sdk.SessionUpdateToolCall{
		ToolCallId: cardID(judged.Seq), Name: &a.Tool, Title: a.Title, Kind: sdk.ToolKind(a.Kind), Status: status,
	}
}

// openCard draws a card, and puts its question if it has one.
func (v *view) openCard(judged *transcript.Call, call sdk.SessionUpdateToolCall) {
	j := judged.Judged
	v.afterText = false
	v.updateIn(v.sessionOf(j.Agent), sdk.SessionUpdate{ToolCall: &call})
	v.updateChild(j.Agent)
	if judged.Waiting() {
		v.ask(judged.Seq, j, call)
	}
}

// Answered takes back a question that was answered elsewhere. A call's card shows the answer by its next state.
func (v *view) Answered(c *transcript.Call) {
	v.withdraw(c.Seq)
	if c.During != nil {
		v.closeRequest(c, c.Answer.Choice.Approves())
	}
	if c == v.proposal {
		v.showProposal(c)
	}
	v.updateChild(c.Judged.Agent)
}

func (v *view) hasTerminal(c *card) bool {
	return c.action.Command != "" && v.extension("terminal_output")
}

func (v *view) updateCard(c *card, update sdk.SessionToolCallUpdate) {
	update.ToolCallId = c.id
	v.updateIn(c.session, sdk.SessionUpdate{ToolCallUpdate: &update})
}

func (v *view) Started(call *transcript.Call) {
	c := v.cards[call.ID]
	if c == nil {
		return
	}
	update := sdk.SessionToolCallUpdate{Status: sdk.PatchSet(sdk.ToolCallStatusInProgress)}
	c.terminal = v.hasTerminal(c)
	if c.terminal {
		update.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolTerminalRef(string(c.id))})
	}
	v.updateCard(c, update)
	v.announceChild(call)
}

func (v *view) Output(call *transcript.Call, text string) {
	c := v.cards[call.ID]
	if c == nil {
		return
	}
	c.printed += text
	c.printed = strings.ToValidUTF8(c.printed[max(len(c.printed)-liveTail, 0):], "")
	if c.terminal {
		v.print(c, text)
	} else if v.live {
		v.updateCard(c, sdk.SessionToolCallUpdate{Content: sdk.PatchSet(textContent(markdown.Block(c.printed)))})
	}
}

// escapes matches a colour or the erasing of a line, or else the start of any
// other control sequence, such as one that would set the clipboard.
var escapes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]|[\x1b\x{80}-\x{9f}]`)

func (v *view) print(c *card, text string) {
	text = escapes.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 2 {
			return match
		}
		return "␛"
	})
	output := meta("terminal_output", map[string]any{"terminal_id": c.id, "data": text})
	v.updateCard(c, sdk.SessionToolCallUpdate{Meta: sdk.PatchSet(output)})
}

func (v *view) Settled(call *transcript.Call) {
	v.closeCard(call, *call.Result)
	v.showBackground(call)
	v.showMoves(call.Moves())
}

func (v *view) closeCard(call *transcript.Call, r event.Result) {
	c := v.cards[call.ID]
	if c == nil {
		return
	}
	delete(v.cards, call.ID)
	v.endChild(call)
	status := sdk.ToolCallStatusFailed
	if r.Status == event.OK {
		status = sdk.ToolCallStatusCompleted
	}
	update := sdk.SessionToolCallUpdate{Status: sdk.PatchSet(status)}
	text := display.ResultText(call, r)
	observed := v.observedContent(call)
	switch r.Status { // the stored words are for the model
	case event.Rejected:
		text = "Rejected."
	case event.Unknown:
		text = display.Unsettled
	}
	var content []sdk.ToolCallContent // nil keeps what the card has
	switch {
	case c.terminal:
		if r.Exit == nil && !v.followsBackground(call) {
			v.print(c, text[strings.LastIndexByte(text, '\n')+1:]+"\n")
		}
		exit := map[string]any{"terminal_id": c.id, "exit_code": r.Exit, "signal": nil}
		update.Meta = sdk.PatchSet(meta("terminal_exit", exit))
		switch {
		case r.Status == event.OK && c.printed == "":
			content = []sdk.ToolCallContent{} // an empty terminal only takes room
		case observed != nil && v.isZed: // which draws nothing else on a card that has a terminal
			defer v.showChangesCard(c, observed)
			observed = nil
		case observed != nil:
			content = []sdk.ToolCallContent{sdk.ToolTerminalRef(string(c.id))}
		}
	case r.Status == event.Unknown && c.printed != "":
		content = textContent(markdown.Block(c.printed) + "\n" + text)
	case r.Status == event.OK && len(c.action.Changes) > 0: // the diff stays, unless a formatter has changed it
		if done := call.Done(); observed != nil || !slices.Equal(done.Changes, c.action.Changes) {
			c.action = done
			content = v.diffs(c)
		}
	case c.action.Question != nil && c.action.Question.Plan != "": // and so does a plan
	case r.Status == event.OK && c.action.Todos != nil:
		v.showTodos(c.action.Todos)
	case r.Status == event.DryRun:
		content = append(textContent(markdown.Block(text)), v.diffs(c)...)
	case c.action.Question == nil && len(r.Images) == 0 && observed == nil:
		v.closeWithText(c, status, markdown.Block(text))
		return
	default:
		content = v.resultContent(c, r, text)
	}
	if content != nil || observed != nil {
		update.Content = sdk.PatchSet(append(content, observed...))
	}
	v.updateCard(c, update)
}

// closeWithText is updateCard with a status and one text. Such results are most of a long session, and the SDK's types
// would parse and write each again at every level of their nesting, so the same JSON is made without them.
func (v *view) closeWithText(c *card, status sdk.ToolCallStatus, text string) {
	type object = map[string]any
	content := object{"type": "content", "content": object{"type": "text", "text": text}}
	update := object{
		"sessionUpdate": "tool_call_update", "toolCallId": c.id, "status": status, "content": []object{content},
	}
	v.conn.Notify(sdk.ClientMethodSessionUpdate, object{"sessionId": c.session, "update": update})
}

// showChangesCard follows a command's card with one for its files.
func (v *view) showChangesCard(of *card, content []sdk.ToolCallContent) {
	v.updateIn(of.session, sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: of.id + "-changes", Title: "Files that the command changed",
		Kind: sdk.ToolKindEdit, Status: sdk.ToolCallStatusCompleted, Content: content,
	}})
}
