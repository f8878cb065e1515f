package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/stdio"
)

// Trust is never a request for permission, since many editors can approve every one of those by themselves.
// It takes a word that the user has typed: in a form, or after /trust in an editor that has no forms.
const (
	trustCommand  = "/trust"
	trustQuestion = "This project has a set-up that is off. Do you trust it?"
)

// offerTrust asks whether to turn on the project's settings, servers and rules, if any of that waits.
func (t *thread) offerTrust() {
	if !t.offersTrust {
		return
	}
	offer := t.app.Question(t.session.Status().Workspace)
	switch {
	case offer == nil:
	case t.hasForms():
		go t.askTrustInForm(offer)
	default:
		t.unshownOffer = offer
	}
}

func (t *thread) askTrustInForm(offer *assemble.Offer) {
	answer := sdk.ElicitationPropertySchemaString{Type: "string", Title: new(`Type "yes" to turn it on`)}
	request := sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: trustQuestion + "\n\n" + markdown.Block(offer.Text),
		RequestedSchema: sdk.ElicitationSchema{
			Type: "object", Properties: map[string]sdk.ElicitationPropertySchema{"answer": {String: &answer}},
		},
		Session: &sdk.ElicitationSessionScope{SessionId: t.id},
	}}
	call := t.conn.Call(sdk.ClientMethodElicitationCreate, request)
	var response sdk.CreateElicitationResponse
	err := t.waitOrWithdraw(t.life, call, &response)
	if err != nil || response.Cancel != nil {
		return
	}
	word := "no"
	if response.Accept != nil {
		word = ""
		if typed := response.Accept.Content["answer"].String; typed != nil {
			word = string(*typed)
		}
	}
	t.tell(t.settleTrust(offer, word))
}

// settleTrust acts on the user's answer, and returns what to tell them.
func (t *thread) settleTrust(offer *assemble.Offer, word string) string {
	var err error
	reply := "Nothing was turned on. `/trust` asks again."
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "yes":
		reply = "Trusted, until the files change. `tenon trust --revoke` takes that back. " + offer.Later()
		err = offer.Accept()
		if err == nil {
			err = t.table.StartServers(string(t.id))
			go t.announcePrompts()
		}
	case "no":
		err = offer.Decline()
	}
	if err != nil {
		return "That did not work: " + markdown.Escape(err.Error())
	}
	return strings.TrimSpace(reply)
}

// showOffer puts the question as a message. The caller is first in line.
func (t *thread) showOffer(offer *assemble.Offer) {
	t.shownOffer, t.unshownOffer = offer, nil
	t.tell(markdown.Block(offer.Text) + "\n\nDo you trust this project? Send `/trust yes` or `/trust no`.")
}

func (t *thread) tell(text string) { t.update(sdk.UpdateAgentMessageText(text + "\n\n")) }

// promptOrTrust serves /trust itself, and hands any other prompt on, after the question if that has not been put.
func (a *agent) promptOrTrust(r *stdio.Request, p sdk.PromptRequest) (any, error) {
	t, err := a.thread(p.SessionId)
	if err != nil || !t.offersTrust {
		return a.prompt(r, p)
	}
	var name, word string
	if len(p.Prompt) > 0 && p.Prompt[0].Text != nil {
		name, word, _ = strings.Cut(strings.TrimSpace(p.Prompt[0].Text.Text), " ")
	}
	t.mu.Lock()
	turn, done := t.getInLine()
	t.mu.Unlock()
	r.Go(func() {
		defer close(done)
		<-turn
		if name == trustCommand {
			t.trust(word)
			r.Reply(sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil)
		} else if t.unshownOffer != nil {
			t.showOffer(t.unshownOffer)
		}
	})
	if name == trustCommand {
		return repliesLater{}, nil
	}
	return a.prompt(r, p)
}

// trust serves /trust. An answer counts only for an offer that this thread has shown. The caller is first in line.
func (t *thread) trust(word string) {
	if word != "" && t.shownOffer != nil {
		t.tell(t.settleTrust(t.shownOffer, word))
		t.shownOffer = nil
		return
	}
	offer, err := t.app.Offer(t.session.Status().Workspace)
	if err != nil {
		t.tell(markdown.Escape(err.Error()))
		return
	}
	t.showOffer(offer)
}
