package acp

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

// liveTail is how many bytes of a command's output are shown as it runs, in an
// editor with no terminal: there each update must repeat all that is shown.
const liveTail = 4 << 10

// card is a call on the editor's screen.
type card struct {
	args string
	// id is empty while the call is not shown. A call that is judged again after
	// /continue gets a new card, where the user is looking.
	id       sdk.ToolCallId
	action   event.Action
	started  bool
	terminal bool   // its output goes to the editor's display-only terminal
	printed  string // the end of its output so far
}

func (v *view) expect(body event.Body) {
	for _, c := range event.Calls(body) {
		v.calls[c.ID] = &card{args: c.Args}
	}
}

func (v *view) judged(seq int, j event.Judged, own bool) {
	c := v.calls[j.Call]
	if c == nil { // its reply came before this session was resumed
		c = &card{}
		v.calls[j.Call] = c
	}
	*c = card{args: c.args, id: sdk.ToolCallId(fmt.Sprintf("call-%d", seq)), action: j.Action}
	call := sdk.SessionUpdateToolCall{
		SessionUpdate: "tool_call", ToolCallId: c.id, Name: &j.Action.Tool, Title: j.Action.Title,
		Kind: sdk.ToolKind(j.Action.Kind), Status: sdk.ToolCallStatusPending, Content: v.diffs(j.Action),
	}
	if json.Valid([]byte(c.args)) {
		call.RawInput = json.RawMessage(c.args)
	}
	if at := j.Action.Location; at.Path != "" {
		if call.Locations = []sdk.ToolCallLocation{{Path: at.Path}}; at.Line > 0 {
			call.Locations[0].Line = new(int64(at.Line))
		}
	}
	if j.Action.Detail != "" {
		call.Content = textContent(markdown.Block(j.Action.Detail))
	}
	if q := j.Action.Question; q != nil && j.Doubt != nil {
		call.Content, c.action.Question = append(textContent(q.Text+"\n\n"+markdown.Code(j.Doubt.Bar())), call.Content...), nil
	} else if q != nil {
		if call.Content = textContent(q.Text); q.Plan != "" {
			call.Kind = sdk.ToolKindSwitchMode
		}
	}
	if v.hasTerminal(c) && j.Action.Question == nil {
		call.Content = []sdk.ToolCallContent{sdk.ToolTerminalRef(string(c.id))}
		call.Meta = meta("terminal_info", map[string]any{"terminal_id": c.id, "cwd": v.session.Status().Workspace})
	}
	v.afterText = false
	v.update(call)
	if own && j.Decision.Verdict == permissions.Ask && v.session.Asking(seq) {
		v.ask(seq, j, call)
	}
}

func (v *view) hasTerminal(c *card) bool {
	return c.action.Command != "" && v.extension("terminal_output")
}

// diffs has whole files, from which editors work out what to show.
func (v *view) diffs(a event.Action) (content []sdk.ToolCallContent) {
	for _, d := range display.Diffs(v.session, a) {
		diff := &sdk.ToolCallContentDiff{Type: "diff", Path: d.Path, NewText: d.New}
		if len(a.Changes) == 1 && a.Location.Path != "" {
			diff.Path = a.Location.Path // as the editor spells the workspace
		}
		if d.Before != "" {
			diff.OldText = &d.Old
		}
		content = append(content, sdk.ToolCallContent{Diff: diff})
	}
	return content
}

func textContent(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}

// shownCard returns an update to the call's card, if it has one.
func (v *view) shownCard(call int) (*card, sdk.SessionToolCallUpdate) {
	if c := v.calls[call]; c != nil && c.id != "" {
		return c, sdk.SessionToolCallUpdate{SessionUpdate: "tool_call_update", ToolCallId: c.id}
	}
	return nil, sdk.SessionToolCallUpdate{}
}

func (v *view) started(s event.Start) {
	if c, update := v.shownCard(s.Call); c != nil {
		c.started, update.Status = true, sdk.PatchSet(sdk.ToolCallStatusInProgress)
		if c.terminal = v.hasTerminal(c); c.terminal {
			update.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolTerminalRef(string(c.id))})
		}
		v.update(update)
	}
}

func (v *view) output(o event.Output, own bool) {
	c, update := v.shownCard(o.Call)
	if c == nil {
		return
	}
	c.printed += o.Text
	if c.printed = strings.ToValidUTF8(c.printed[max(len(c.printed)-liveTail, 0):], ""); c.terminal {
		v.print(c, update, o.Text)
	} else if own {
		update.Content = sdk.PatchSet(textContent(markdown.Block(c.printed)))
		v.update(update)
	}
}

// escapes matches a colour or the erasing of a line, or else the start of any
// other control sequence, such as one that would set the clipboard.
var escapes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]|[\x1b\x{80}-\x{9f}]`)

func (v *view) print(c *card, update sdk.SessionToolCallUpdate, text string) {
	text = escapes.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 2 {
			return match
		}
		return "␛"
	})
	update.Meta = sdk.PatchSet(meta("terminal_output", map[string]any{"terminal_id": c.id, "data": text}))
	v.update(update)
}

func (v *view) settled(r event.Result) {
	c, update := v.shownCard(r.Call)
	if c == nil {
		return
	}
	text := r.Text
	switch r.Status { // the stored words are for the model
	case event.Rejected:
		text = "Rejected."
	case event.Unknown:
		text = display.Unsettled
	}
	switch {
	case c.terminal:
		if r.Exit == nil {
			v.print(c, update, text[strings.LastIndexByte(text, '\n')+1:]+"\n")
		}
		update.Meta = sdk.PatchSet(meta("terminal_exit", map[string]any{"terminal_id": c.id, "exit_code": r.Exit, "signal": nil}))
		if r.Status == event.OK && c.printed == "" {
			update.Content = sdk.PatchSet([]sdk.ToolCallContent{}) // an empty terminal only takes room
		}
	case r.Status == event.Unknown && c.printed != "":
		update.Content = sdk.PatchSet(textContent(markdown.Block(c.printed) + "\n" + text))
	case r.Status == event.OK && len(c.action.Changes) > 0: // the diff stays
	case c.action.Question != nil && c.action.Question.Plan != "": // and so does a plan
	case r.Status == event.OK && c.action.Todos != nil:
		v.plan(c.action.Todos)
	case r.Status == event.DryRun:
		update.Content = sdk.PatchSet(append(textContent(markdown.Block(text)), v.diffs(c.action)...))
	default:
		update.Content = sdk.PatchSet(v.resultContent(c, r, text))
	}
	if update.Status = sdk.PatchSet(sdk.ToolCallStatusFailed); r.Status == event.OK {
		update.Status = sdk.PatchSet(sdk.ToolCallStatusCompleted)
	}
	v.update(update)
	c.id = ""
}

func (v *view) resultContent(c *card, r event.Result, text string) []sdk.ToolCallContent {
	if q := c.action.Question; q != nil {
		text = q.Text + "\n" + text
	}
	content := textContent(markdown.Block(text))
	for _, image := range r.Images {
		if data, err := v.session.Blob(image.Image); err == nil {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(data), image.MIME)))
		}
	}
	return content
}
