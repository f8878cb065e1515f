package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/stdio"
)

// ACP has no word for a turn that is over. An editor that offers _meta.turns is told which turn each message is of,
// which turns stand, and what became of their files and their background commands.

const methodChanges = "_session/changes"

// What is sent of one turn's files.
const (
	maxTurnFiles = 500
	maxTurnBytes = 32 << 20
)

func (a *agent) drawsTurns() bool { return a.extension("turns") }

// turnOf is the _meta of a user's message. A slash command is of no turn.
func (v *view) turnOf(m transcript.Message) sdk.Meta {
	turn := v.transcript.Last()
	if !v.drawsTurns() || turn == nil || m.Kind == transcript.Command {
		return nil
	}
	return meta("turn", map[string]any{"id": turn.Seq, "prompt": m.Kind == transcript.Prompt})
}

// showChanged ends a turn that has changed files.
func (v *view) showChanged(end transcript.End) {
	line := display.Changed(end)
	if line == "" {
		return
	}
	if !v.drawsTurns() {
		v.say(line)
		return
	}
	var files []map[string]string
	for _, path := range end.Changed[:min(len(end.Changed), maxTurnFiles)] {
		files = append(files, map[string]string{"path": path, "name": display.Short(path, v.transcript.Workspace)})
	}
	v.afterText = false
	v.update(sdk.SessionUpdate{AgentMessageChunk: &sdk.SessionUpdateAgentMessageChunk{
		Content: sdk.TextBlock(line), MessageId: new(v.messageID()),
		Meta: meta("changed", map[string]any{"files": files, "more": len(end.Changed) - len(files)}),
	}})
}

// showStanding follows an undo or a redo.
func (v *view) showStanding() {
	if !v.drawsTurns() {
		return
	}
	standing := []map[string]any{}
	putBack := v.transcript.PutBack()
	for _, turn := range v.transcript.Turns {
		standing = append(standing, map[string]any{"id": turn.Seq, "put_back": putBack[turn]})
	}
	v.inform("turns", map[string]any{"standing": standing})
	v.showMoves(v.transcript.RewindMoves())
}

// showMoves lets the editor's tabs follow their files. That is for the moment, so a replay has none.
func (v *view) showMoves(moves []transcript.Move) {
	if len(moves) == 0 || !v.live || !v.drawsTurns() {
		return
	}
	var files []map[string]string
	for _, move := range moves {
		files = append(files, map[string]string{"from": move.From, "to": move.To, "hash": move.Hash})
	}
	v.inform("moved", map[string]any{"files": files})
}

func (v *view) inform(name string, fields map[string]any) {
	v.update(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Meta: sdk.PatchSet(meta(name, fields))}})
}

func (v *view) followsBackground(call *transcript.Call) bool {
	return call.Background != nil && v.drawsTurns()
}

// showBackground tells the card of a command that was left running, which is closed by now, whether it still runs.
func (v *view) showBackground(call *transcript.Call) {
	if !v.followsBackground(call) {
		return
	}
	b := call.Background
	c := &card{id: cardID(call.Seq), session: v.sessionOf(call.Judged.Agent)}
	if b.Ended && b.Exit == nil && v.extension("terminal_output") {
		v.print(c, "[It has ended: "+b.Ending()+"]\n")
	}
	state := meta("background", map[string]any{"running": !b.Ended, "exit_code": b.Exit})
	v.updateCard(c, sdk.SessionToolCallUpdate{Meta: sdk.PatchSet(state)})
}

// runningStates has the _meta of each stored session that a process is at work on, by ID.
func (a *agent) runningStates() map[string]sdk.Meta {
	if !a.drawsTurns() {
		return nil
	}
	states := map[string]sdk.Meta{}
	archive := a.app.Host.Archive()
	running, _ := archive.Running() // the list itself reports a failure
	for _, s := range running {
		state := "running"
		if stored, _ := archive.Read(s.ID); stored.Waiting {
			state = "waiting"
		}
		states[s.ID] = meta("last_turn", map[string]any{"state": state})
	}
	return states
}

type changesParams struct {
	SessionID sdk.SessionId
	Turn      int    // from 1, as /rewind counts
	Path      string // all files if empty
}

type changesResponse struct {
	Diffs   []sdk.ToolCallContent `json:"diffs"`
	Omitted int                   `json:"omitted"` // files that have no diff, or are past a limit
}

func (a *agent) changes(_ *stdio.Request, p changesParams) (any, error) {
	t, err := a.thread(p.SessionID)
	if err != nil {
		return nil, err
	}
	changes, err := t.session.Changes(p.Turn)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c event.Change) bool { return p.Path != "" && c.Path != p.Path })
	response := changesResponse{Diffs: []sdk.ToolCallContent{}}
	size := 0
	for _, change := range changes[:min(len(changes), maxTurnFiles)] {
		if size > maxTurnBytes {
			break
		}
		if d, ok := display.DiffOf(change, t.session.Blob); ok {
			size += len(d.Old) + len(d.New)
			response.Diffs = append(response.Diffs, diffContent(a.masked(d)))
		}
	}
	response.Omitted = len(changes) - len(response.Diffs)
	return response, nil
}
