package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/stdio"
	"github.com/tenon/tenon/permissions"
)

// ask puts the question in record seq, whose call has been announced, if it is still open.
func (v *view) ask(seq int, j event.Judged, call sdk.SessionUpdateToolCall) {
	if !v.session.Asking(seq) {
		return
	}
	if !v.live {
		v.unasked = append(v.unasked, func() { v.ask(seq, j, call) })
		return
	}
	switch transcript.KindOf(j) {
	case transcript.Permission:
		call.Content = permissionContent(j, call)
		v.askWithButtons(seq, j, call, display.QuestionOf(j).Options)
	case transcript.Unsure, transcript.Plan:
		v.askWithButtons(seq, j, call, display.QuestionOf(j).Options)
	case transcript.Open:
		v.askOpenly(seq, j, call)
	}
}

// askOpenly puts a question that words answer. Without forms, the model's is left to the next prompt. A running call
// cannot wait for that, so its choices become buttons.
func (v *view) askOpenly(seq int, j event.Judged, call sdk.SessionUpdateToolCall) {
	choices := j.Action.Question.Choices
	isRequest := slices.ContainsFunc(v.requests, func(r *transcript.Call) bool { return r.Seq == seq })
	switch {
	case v.hasForms():
		v.askInForm(seq, j, call.ToolCallId)
	case isRequest && len(choices) > 0:
		var options []display.Option
		for _, choice := range choices {
			options = append(options, display.Option{Choice: event.Approve, Text: choice, Label: choice})
		}
		v.askWithButtons(seq, j, call, append(options, display.Option{Choice: event.Reject, Label: "Do not answer"}))
	case v.life.Err() == nil: // the question of a turn that has outlived its editor waits for another window
		v.session.Answer(seq, event.Later, "")
	}
}

// await sends a request now, and hands its response to answered when it comes.
// If the question in record seq is closed first, the request is withdrawn.
func await[R any](v *view, seq int, method string, params any, answered func(R, error)) {
	if v.asking == nil {
		v.asking = map[int]context.CancelFunc{}
	}
	ctx, withdraw := context.WithCancel(context.Background())
	v.asking[seq] = withdraw
	call := v.conn.Call(method, params)
	go func() {
		var response R
		err := v.waitOrWithdraw(ctx, call, &response)
		if !errors.Is(err, context.Canceled) && !errors.Is(err, stdio.ErrClosed) {
			answered(response, err)
		}
	}()
}

// waitOrWithdraw waits for the editor's response, and takes the request back if ctx is cancelled first.
func (a *agent) waitOrWithdraw(ctx context.Context, call *stdio.Call, response any) error {
	err := call.Wait(ctx, response)
	if errors.Is(err, context.Canceled) {
		a.conn.Notify(sdk.ProtocolMethodCancelRequest, map[string]int{"requestId": call.ID})
	}
	return err
}

func (a *agent) hasForms() bool {
	return a.client.Elicitation != nil && a.client.Elicitation.Form != nil
}

func (v *view) withdraw(seq int) {
	if cancel := v.asking[seq]; cancel != nil {
		cancel()
		delete(v.asking, seq)
	}
}

// permissionContent is what the user is shown to judge a call by.
func permissionContent(j event.Judged, call sdk.SessionUpdateToolCall) []sdk.ToolCallContent {
	content := call.Content
	if j.Action.Command != "" {
		content = nil // its terminal is empty until it starts
	} else if len(content) == 0 && len(j.Action.Paths) == 0 {
		content = textContent(markdown.Block(string(call.RawInput))) // all there is to judge it by
	}
	if needsReason(j.Action) {
		content = append(textContent(markdown.Escape(display.Reason(j))), content...)
	}
	return content
}

// buttonOf gives an option the ID of its choice, with any text after a colon.
func buttonOf(option display.Option) sdk.PermissionOption {
	id := string(option.Choice)
	if option.Text != "" {
		id += ":" + option.Text
	}
	kind := sdk.PermissionOptionKindRejectOnce
	switch option.Choice {
	case event.Approve:
		kind = sdk.PermissionOptionKindAllowOnce
	case event.Always, event.Auto:
		kind = sdk.PermissionOptionKindAllowAlways
	}
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Name: option.Label, Kind: kind}
}

// askWithButtons puts a question as a request for permission.
func (v *view) askWithButtons(seq int, j event.Judged, call sdk.SessionUpdateToolCall, options []display.Option) {
	update := sdk.ToolCallUpdate{
		ToolCallId: call.ToolCallId, Title: sdk.PatchSet(call.Title), Kind: sdk.PatchSet(call.Kind),
		Status: sdk.PatchSet(call.Status), Content: sdk.PatchSet(call.Content),
	}
	if call.Locations != nil {
		update.Locations = sdk.PatchSet(call.Locations)
	}
	if call.RawInput != nil {
		update.RawInput = sdk.PatchSet(call.RawInput)
	}
	request := sdk.RequestPermissionRequest{SessionId: v.sessionOf(j.Agent), ToolCall: update}
	for _, option := range options {
		request.Options = append(request.Options, buttonOf(option))
	}
	method := sdk.ClientMethodSessionRequestPermission
	await(v, seq, method, request, func(response sdk.RequestPermissionResponse, err error) {
		picked := response.Outcome.Selected
		if err == nil && picked != nil {
			for i, button := range request.Options {
				if button.OptionId == picked.OptionId {
					v.session.Answer(seq, options[i].Choice, options[i].Text)
					return
				}
			}
			err = fmt.Errorf("it chose %.80q, which was not offered", picked.OptionId)
		}
		if err != nil {
			err = fmt.Errorf("the editor could not ask for permission (%w), so nothing was run; "+
				"send /continue to be asked again", err)
		}
		v.session.Send(core.Cancel{Here: true, Question: seq, Err: err})
	})
}

// needsReason is false only for a plain change to the workspace, whose title and diff say all.
func needsReason(a event.Action) bool {
	for _, path := range a.Paths {
		if path.Zone != permissions.Workspace || path.Startup {
			return true
		}
	}
	return a.Risk != permissions.Write || a.Host != "" || a.Command != ""
}

func (v *view) askInForm(seq int, j event.Judged, id sdk.ToolCallId) {
	q := j.Action.Question
	field := func(title string, choices []string) sdk.ElicitationPropertySchema {
		text := sdk.ElicitationPropertySchemaString{Type: "string", Title: &title, Enum: choices}
		return sdk.ElicitationPropertySchema{String: &text}
	}
	schema := sdk.ElicitationSchema{
		Type:       "object",
		Properties: map[string]sdk.ElicitationPropertySchema{"answer": field("Answer", q.Choices)},
	}
	if len(q.Choices) > 0 {
		schema.Properties["other"] = field("Or in your own words", nil)
	}
	request := sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: q.Text, RequestedSchema: schema,
		Session: &sdk.ElicitationSessionScope{SessionId: v.sessionOf(j.Agent), ToolCallId: &id},
	}}
	await(v, seq, sdk.ClientMethodElicitationCreate, request, func(response sdk.CreateElicitationResponse, err error) {
		switch {
		case err != nil:
			v.session.Answer(seq, event.Later, "")
		case response.Cancel != nil:
			v.session.Send(core.Cancel{Here: true, Question: seq})
		case response.Accept == nil:
			v.session.Answer(seq, event.Reject, "")
		default:
			var words []string
			for _, name := range []string{"answer", "other"} {
				if value := response.Accept.Content[name].String; value != nil && *value != "" {
					words = append(words, string(*value))
				}
			}
			v.session.Answer(seq, event.Approve, strings.Join(words, ". "))
		}
	})
}
