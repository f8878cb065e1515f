package acp

import (
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// To an editor that offers it, a sub-agent is a child session, with its own words, cards and questions. The editor
// can send it nothing: a cancel is for the whole turn. Any other editor gets its cards among the parent's.

// child is a sub-agent that is at work.
type child struct {
	id      sdk.SessionId
	waiting bool // as the editor last heard
}

// announceChild follows the start of a call that is a sub-agent's work. After /continue it is the same child.
func (v *view) announceChild(call *transcript.Call) {
	role := call.Judged.Action.Agent
	if role == nil || v.client.Subagents == nil {
		return
	}
	c := &child{id: sdk.SessionId(fmt.Sprintf("%s/agent-%d", v.id, call.ID))}
	if v.children == nil {
		v.children = map[int]*child{}
	}
	v.children[call.ID] = c
	v.update(sdk.SessionUpdate{SubagentUpdate: &sdk.SessionSubagentUpdate{
		SessionId: c.id, Title: sdk.PatchSet(call.Judged.Action.Title), Description: sdk.PatchSet(role.Type),
		State: sdk.PatchSet(c.state()),
	}})
	v.updateIn(c.id, sdk.SessionUpdate{SessionMessage: &sdk.SessionUpdateSessionMessage{
		MessageId: "task", SenderSessionId: sdk.PatchSet(v.id), RecipientSessionId: sdk.PatchSet(c.id),
		Content: sdk.PatchSet([]sdk.ContentBlock{sdk.TextBlock(role.Task)}),
	}})
}

func (c *child) state() sdk.StateUpdate {
	if c.waiting {
		return sdk.StateUpdate{RequiresAction: &sdk.StateUpdateRequiresAction{State: "requires_action"}}
	}
	return sdk.StateUpdate{Running: &sdk.StateUpdateRunning{State: "running"}}
}

// sessionOf is the session that shows the work of a sub-agent, or of the main agent for 0.
func (v *view) sessionOf(agent int) sdk.SessionId {
	if c := v.children[agent]; c != nil {
		return c.id
	}
	return v.id
}

func (v *view) subAgentSaid(agent int, text string) {
	if c := v.children[agent]; c != nil {
		chunk := sdk.SessionUpdateAgentMessageChunk{Content: sdk.TextBlock(text), MessageId: new(v.messageID())}
		v.updateIn(c.id, sdk.SessionUpdate{AgentMessageChunk: &chunk})
	}
}

// updateChild says whether a sub-agent waits for the user, if that has changed.
func (v *view) updateChild(agent int) {
	c := v.children[agent]
	if c == nil {
		return
	}
	asks := func(question *transcript.Call) bool { return question.Judged.Agent == agent }
	if waiting := slices.ContainsFunc(v.transcript.Questions(), asks); waiting != c.waiting {
		c.waiting = waiting
		v.setChildState(c, c.state())
	}
}

// endChild follows the closing of a call's card, with its result or with the stop of its turn.
func (v *view) endChild(call *transcript.Call) {
	c := v.children[call.ID]
	if c == nil {
		return
	}
	delete(v.children, call.ID)
	var idle sdk.StateUpdateIdle
	switch {
	case call.Result == nil:
		idle.Cancelled = &sdk.StateUpdateIdleCancelled{State: "idle", StopReason: "cancelled"}
	case call.Result.Status == event.OK:
		idle.EndTurn = &sdk.StateUpdateIdleEndTurn{State: "idle", StopReason: "end_turn"}
	default: // the call's card says why
		idle.Error = &sdk.StateUpdateIdleError{State: "idle", StopReason: "error"}
	}
	v.setChildState(c, sdk.StateUpdate{Idle: &idle})
}

func (v *view) setChildState(c *child, state sdk.StateUpdate) {
	v.update(sdk.SessionUpdate{SubagentUpdate: &sdk.SessionSubagentUpdate{SessionId: c.id, State: sdk.PatchSet(state)}})
}
