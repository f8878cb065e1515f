package acp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/markdown"
)

// assumedWindow sizes the context meter, in tokens, for a model that does not say.
const assumedWindow = 128_000

// view turns records into updates. A live turn and a replay both come through it.
type view struct {
	*thread
	message   sdk.MessageId // of the text that is streaming; empty between replies
	afterText bool          // the last thing shown is the agent's text
	calls     map[int]*card // those of the current step, by ID
	cost      float64
	planned   bool // a to-do list has been shown

	asking context.Context // of the turn's open questions
	unask  context.CancelFunc
}

// show takes the next record. It is own if it comes from the prompt that the
// editor is waiting on, which has shown the user's words and can put questions.
func (v *view) show(r event.Record, own bool) {
	v.cost += event.Took(r.Body).Cost
	switch b := r.Body.(type) {
	case event.Settings:
		if v.pickersKnown() {
			v.tell(v.changed)
		}
	case event.Title:
		v.update(sdk.SessionSessionInfoUpdate{
			SessionUpdate: "session_info_update", Title: sdk.PatchSet(b.Text), UpdatedAt: sdk.PatchSet(r.Time.Format(time.RFC3339)),
		})
	case event.Prompt:
		v.user(r.Seq, own, b.Parts...)
		clear(v.calls)
		v.expect(b)
	case event.Steer:
		v.user(r.Seq, false, b.Parts...)
	case event.Command:
		v.user(r.Seq, own, event.Part{Text: b.Text})
	case event.Text:
		v.text(r.Seq, b)
	case event.Reply:
		v.message = ""
		clear(v.calls)
		v.expect(b)
		v.usage(b.Usage)
	case event.Sub:
		v.expect(b)
	case event.Rewound:
		if todos := v.session.Status().Todos; v.planned || todos != nil {
			v.plan(todos)
		}
	case event.Notice:
		v.notice(r.Seq, b.Text)
	case event.Retry:
		v.notice(r.Seq, markdown.Escape(b.Text))
	case event.Compacted:
		v.notice(r.Seq, b.Words())
	case event.Judged:
		v.judged(r.Seq, b, own)
	case event.Start:
		v.started(b)
	case event.Output:
		v.output(b, own)
	case event.Result:
		v.settled(b)
	case event.End:
		v.ended(r.Seq, b, own)
	}
}

// pickersKnown is false during a replay, whose response will carry the pickers.
func (v *view) pickersKnown() bool {
	v.telling.Lock()
	defer v.telling.Unlock()
	return v.pickers.mode != ""
}

func messageID(seq int) sdk.MessageId { return sdk.MessageId(fmt.Sprintf("message-%d", seq)) }

func (v *view) user(seq int, own bool, parts ...event.Part) {
	if v.afterText = false; own {
		return
	}
	for _, part := range parts {
		v.update(sdk.SessionUpdateUserMessageChunk{SessionUpdate: "user_message_chunk", Content: v.blockOf(part), MessageId: new(messageID(seq))})
	}
}

func (v *view) text(seq int, t event.Text) {
	kind, id := "agent_message_chunk", cmp.Or(v.message, messageID(seq))
	if t.Thought {
		kind = "agent_thought_chunk"
	} else if v.message == "" && v.afterText {
		t.Text = "\n\n" + t.Text // for editors that join messages whatever their IDs
	}
	v.message, v.afterText = id, !t.Thought
	// The SDK's content block is encoded three times over, so this one is spelled out.
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	v.update(struct {
		Kind    string        `json:"sessionUpdate"`
		Content block         `json:"content"`
		ID      sdk.MessageId `json:"messageId"`
	}{kind, block{"text", t.Text}, id})
}

// notice is a message of its own, so that it stays in the thread.
func (v *view) notice(seq int, text string) {
	v.message = ""
	v.text(seq, event.Text{Text: text})
	v.message = ""
}

func (v *view) plan(todos []event.Todo) {
	entries := []sdk.PlanEntry{}
	for _, todo := range todos {
		entries = append(entries, sdk.PlanEntry{Content: todo.Text, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatus(todo.Status)})
	}
	v.planned = true
	v.update(sdk.SessionUpdatePlan{SessionUpdate: "plan", Entries: entries})
}

func (v *view) usage(u event.Usage) {
	if u.Input == 0 {
		return
	}
	used := u.Input + u.Output
	update := sdk.SessionUsageUpdate{SessionUpdate: "usage_update", Used: int64(used), Size: int64(cmp.Or(u.Window, max(used, assumedWindow)))}
	if v.cost > 0 {
		update.Cost = &sdk.Cost{Amount: v.cost, Currency: "USD"}
	}
	v.update(update)
}

func (v *view) ended(seq int, end event.End, own bool) {
	v.failOpen(event.NotRun)
	if end.Reason == event.Failed && !own { // the prompt's own response says why
		v.notice(seq, "This turn failed: "+markdown.Escape(end.Error))
	} else if words := display.Stopped(end); words != "" && end.Reason != event.Cancelled { // which the editor shows by itself
		v.notice(seq, words)
	}
}

// failOpen closes what a turn that has stopped leaves on the screen. A call that
// had started gets the status given.
func (v *view) failOpen(started event.Status) {
	if v.message = ""; v.unask != nil {
		v.unask()
		v.asking, v.unask = nil, nil
	}
	for _, id := range slices.Sorted(maps.Keys(v.calls)) {
		result := event.Result{Call: id, Status: event.NotRun, Text: "The turn stopped before this call had any effect."}
		if v.calls[id].started {
			result.Status = started
		}
		v.settled(result)
	}
}
