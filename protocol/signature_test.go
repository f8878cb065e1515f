package protocol_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/anthropic"
	"github.com/tenon/tenon/protocol/gemini"
	"github.com/tenon/tenon/protocol/internal/wire"
	"github.com/tenon/tenon/protocol/openai"
)

func TestARefusedSignatureCostsOnlyTheThinkingSoFar(t *testing.T) {
	const badBlock = "messages.1.content.0: Invalid `signature` in `thinking` block"
	for _, tt := range []struct {
		api                       api
		state, callState, refusal string
	}{
		{messages(), `[{"type":"thinking","signature":"SIG"}]`, "", badBlock},
		{generateContent(), "", `{"signature":"SIG"}`, "Corrupted thought signature."},
		{responses(), `[{"type":"reasoning","encrypted_content":"SIG"}]`, "", `{"code":"invalid_encrypted_content"}`},
		{generateContent(), "", `{"signature":"SIG"}`, "Invalid thought signature."},
		{responses(), `[{"type":"reasoning","encrypted_content":"SIG"}]`, "", "Could not decrypt the provided encrypted_content"},
		{chat(), `{"reasoning_details":[{"signature":"SIG"}]}`, "", badBlock},
		{chat(), "", `{"extra_content":{"google":{"thought_signature":"SIG"}}}`, "Thought signature is not valid"},
	} {
		t.Run(tt.api.name, func(t *testing.T) {
			var got []string
			const base = "http://model.test"
			h := &http.Client{Transport: server(func(r *http.Request) *http.Response {
				body, _ := io.ReadAll(r.Body)
				got = append(got, string(body))
				if strings.Contains(string(body), "stale") {
					return answering(http.StatusBadRequest, tt.refusal)(r)
				}
				return answering(http.StatusOK, tt.api.whole(script{text: "ok"}))(r)
			})}
			options := wire.Options{Refused: &wire.Refusals{}}
			m := map[string]model.Model{
				messages().name:        &anthropic.Client{BaseURL: base, Model: "m", HTTP: h, Options: options},
				generateContent().name: &gemini.Client{BaseURL: base, Model: "m", HTTP: h, Options: options},
				responses().name:       &openai.Responses{BaseURL: base, Model: "m", HTTP: h, Options: options},
				chat().name:            &openai.Client{BaseURL: base, Model: "m", HTTP: h, Options: options},
			}[tt.api.name]
			req := hello()
			for i, signature := range []string{"stale", "fresh"} {
				sign := func(state string) []byte { return []byte(strings.Replace(state, "SIG", signature, 1)) }
				made := event.Call{ID: i + 1, Tool: "a", Args: "{}", ProviderState: sign(tt.callState)}
				req.Messages = append(req.Messages,
					model.Message{Role: model.Assistant, Calls: []event.Call{made}, ProviderState: sign(tt.state)},
					model.Message{Role: model.ToolResult, Call: made.ID, Text: "done"})
				if o := collect(t.Context(), t, m, req); o.err != nil || len(o.Notices) != 1 {
					t.Fatalf("got %v, with the notices %q", o.err, o.Notices)
				}
			}
			if len(got) != 3 || !strings.Contains(got[2], "fresh") {
				t.Errorf("sent\n%s", strings.Join(got, "\n"))
			}
			if first := req.Messages[1]; len(first.ProviderState)+len(first.Calls[0].ProviderState) == 0 {
				t.Error("the caller's history was changed")
			}
		})
	}
}

func TestGeminiBehindChatTakesAnotherModelsCalls(t *testing.T) {
	var got []string
	c := &openai.Client{BaseURL: "http://model.test", Model: "gemini-3.8-flash"}
	c.HTTP = refusing(`"arguments":"{}"}}`, "Function call is missing a thought_signature in functionCall parts.", &got)
	history := chat().hear(t, calling(`{"function":{"name":"a","arguments":"{}"}}`), done).step(t, 1, false)
	collect(t.Context(), t, c, model.Request{Messages: history}).want(t, script{text: "ok"})
	const want = `"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`
	if !strings.Contains(got[len(got)-1], want) {
		t.Errorf("sent %s", got)
	}
}
