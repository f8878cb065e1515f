package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/markdown"
)

// Requested gives what a running call wants a card of its own, since the call's card goes on showing its output.
func (v *view) Requested(request *transcript.Call) {
	j := request.Judged
	call := toolCallOf(request, sdk.ToolCallStatusCompleted)
	if q := j.Action.Question; q != nil {
		call.Content = textContent(markdown.Escape(q.Text))
	} else if j.Action.Detail != "" {
		call.Content = textContent(markdown.Block(j.Action.Detail))
	}
	if denial := display.Denial(request); denial != "" {
		call.Status = sdk.ToolCallStatusFailed
		call.Content = append(call.Content, textContent(markdown.Escape(denial))...)
	}
	if request.Waiting() {
		call.Status = sdk.ToolCallStatusPending
		v.requests = append(v.requests, request)
	}
	v.openCard(request, call)
}

func (v *view) closeRequest(request *transcript.Call, approved bool) {
	v.requests = slices.DeleteFunc(v.requests, func(open *transcript.Call) bool { return open == request })
	status := sdk.ToolCallStatusFailed
	if approved {
		status = sdk.ToolCallStatusCompleted
	}
	c := &card{id: cardID(request.Seq), session: v.sessionOf(request.Judged.Agent)}
	v.updateCard(c, sdk.SessionToolCallUpdate{Status: sdk.PatchSet(status)})
}
