package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/transcript"
)

// ACP has no word for a turn that is over. An editor that offers _meta.turns is told which turn each message is of,
// which turns stand, and what became of their files and their background commands.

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
