package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/stdio"
)

func (a *agent) prompt(r *stdio.Request, p sdk.PromptRequest) (any, error) {
	t, err := a.thread(p.SessionId)
	if err != nil {
		return nil, err
	}
	parts, err := partsOf(p.Prompt)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	var job *core.Job
	if answer, ok := t.asAnswer(parts); ok {
		job = t.session.Send(answer)
	} else {
		job = t.send(t.messageOf(parts))
	}
	turn, done := t.getInLine()
	t.mu.Unlock()
	t.prompts.Store(string(r.ID), true)
	r.Go(func() { // a refusal has no updates, and a command beside a turn is drawn with that, so neither waits in line
		end, err := job.Wait()
		t.prompts.Delete(string(r.ID))
		receipt, _ := job.Accepted()
		if receipt.Joined {
			t.view.drawn.await(t.session.Seq())
		}
		if receipt.Joined || errors.Is(err, core.ErrInvalid) {
			r.Reply(stopOf(end, err))
		}
	})
	r.Go(func() {
		defer close(done)
		<-turn
		t.view.commandError = ""
		for record, own := range job.Records(t.view.transcript.Seq) {
			t.view.show(record, own)
		}
		end, err := job.Wait()
		if err != nil && !errors.Is(err, core.ErrInvalid) {
			// The journal has failed, and cannot say how far the calls got.
			t.view.closeCards(t.view.transcript.Open(), event.Unknown)
		}
		end.Error = cmp.Or(end.Error, t.view.commandError)
		t.announce(false)
		t.offerContinue()
		r.Reply(stopOf(end, err))
	})
	return repliesLater{}, nil
}

// send sends a message, after the change that waits for one. The caller holds mu.
func (t *thread) send(message core.Message) *core.Job {
	if t.change != nil && !t.session.Running() {
		t.session.Send(t.change)
		t.change = nil
	}
	return t.session.Send(message)
}

// messageOf lets a command such as /status reach the turn of another process, and run beside that.
// Any other prompt interrupts only what this process runs.
func (t *thread) messageOf(parts []core.Part) core.Message {
	message := core.Message{Parts: parts}
	if len(parts) == 0 || t.session.Elsewhere() == nil {
		return message
	}
	word, _, _ := strings.Cut(strings.TrimSpace(parts[0].Text), " ")
	if slices.ContainsFunc(core.Commands(), func(c core.Command) bool { return c.Anytime && word == "/"+c.Name }) {
		message.IfBusy = core.Steer
	}
	return message
}

// asAnswer takes a prompt of plain words for the answer to what the model has asked in another process's turn.
// An editor with no forms has no other way to give one.
func (t *thread) asAnswer(parts []core.Part) (core.Answer, bool) {
	if len(parts) != 1 || t.session.Elsewhere() == nil {
		return core.Answer{}, false
	}
	words := strings.TrimSpace(parts[0].Text)
	if words == "" || words[0] == '/' || parts[0].Path+parts[0].URI != "" {
		return core.Answer{}, false
	}
	for _, question := range t.session.LastTurn().Questions() {
		if question.During == nil && transcript.KindOf(question.Judged) == transcript.Open {
			return core.Answer{Question: question.Seq, Choice: event.Approve, Text: words}, true
		}
	}
	return core.Answer{}, false
}

// stopOf is the response to a prompt.
func stopOf(end event.End, err error) (any, error) {
	reason := sdk.StopReasonEndTurn
	switch {
	case errors.Is(err, core.ErrInvalid):
		return nil, invalid("%v", err)
	case err != nil:
		// With no code: an editor drops the message of "auth required" on a prompt.
		return nil, err
	case end.Error != "": // a command that fails with none has said why in its answer
		return nil, errors.New(end.Error)
	case end.Reason == event.Cancelled, end.Reason == event.Interrupted:
		reason = sdk.StopReasonCancelled
	case end.Reason == event.StepLimit, end.Reason == event.Looping:
		reason = sdk.StopReasonMaxTurnRequests
	case end.Reason == event.OutputLimit:
		reason = sdk.StopReasonMaxTokens
	}
	return sdk.PromptResponse{StopReason: reason}, nil
}

func (a *agent) cancel(_ *stdio.Request, p sdk.CancelNotification) (any, error) {
	t, err := a.thread(p.SessionId)
	if err == nil {
		t.session.Cancel()
	}
	return nil, err
}

// cancelRequest stops a prompt by its ID. Every other request is soon answered anyway.
func (a *agent) cancelRequest(_ *stdio.Request, p struct{ RequestID json.RawMessage }) (any, error) {
	for _, window := range a.table.Windows() {
		t := window.(*thread)
		if _, running := t.prompts.Load(string(p.RequestID)); running {
			t.session.Send(core.Cancel{Here: true})
		}
	}
	return nil, nil
}
