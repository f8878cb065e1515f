package acp

import (
	sdk "github.com/coder/acp-go-sdk"
)

// lastTurn is what an editor can do about the last turn, besides waiting for a prompt of its own.
type lastTurn struct{ canContinue, runsElsewhere, needsSignIn bool }

func (t *thread) lastTurn() lastTurn {
	turn := t.view.transcript.Last()
	return lastTurn{t.session.Status().CanContinue, t.session.Elsewhere() != nil, turn != nil && turn.End.SignIn}
}

// offerContinue tells an editor that asked for it whether /continue has a turn to go
// on with. A stop reason cannot: a load and a failed prompt have none.
func (t *thread) offerContinue() {
	now := t.lastTurn()
	t.view.toldLastTurn = now
	if !t.extension("last_turn") {
		return
	}
	fields := map[string]any{"can_continue": now.canContinue}
	if now.runsElsewhere {
		fields["running"] = true
	}
	if now.needsSignIn {
		fields["sign_in"] = true
	}
	t.view.inform("last_turn", fields)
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
