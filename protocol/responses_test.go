package protocol_test

import (
	"net/http"
	"testing"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/openai"
)

func TestResponsesStoresNothingAndAsksForReasoningOnlyWhereItCan(t *testing.T) {
	req := hello()
	req.Session, req.System, req.Effort = "s", "Be brief.", "low"
	req.Tools = []model.Tool{{Name: "a", Description: "Does a.", Schema: []byte(`{"type":"object"}`)}}
	const reasons = `"include":["reasoning.encrypted_content"],"reasoning":{"effort":"low","summary":"auto"},`
	for name, reasoning := range map[string]string{"gpt-5.5": reasons, "o3": reasons, "gpt-4.1": "", "gpt-5-chat-latest": "", "ft:gpt-4o:x": ""} {
		a := responses()
		a.client = func(base string, _ map[string]string, h *http.Client) client {
			return &openai.Responses{BaseURL: base, Model: name, HTTP: h}
		}
		wantField(
			t,
			a.sent(t, req),
			"",
			`{"model":"`+name+`","stream":true,"store":false,`+reasoning+`"prompt_cache_key":"s","instructions":"Be brief.",
			"tools":[{"type":"function","name":"a","description":"Does a.","parameters":{"type":"object"},"strict":false}],
			"input":[{"type":"message","role":"user","content":"hi"}]}`,
		)
	}
}

func TestResponsesGetsItsItemsBackInOrder(t *testing.T) {
	item := func(fields string) string { return named("response.output_item.done", `"item":{%s}`, fields) }
	const (
		first  = `"type":"reasoning","id":"r1","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"one"`
		second = `"type":"reasoning","id":"r2","summary":[],"encrypted_content":"two"`
	)
	a := responses()
	o := a.hear(
		t,
		item(first),
		item(`"type":"message","id":"m1","phase":"commentary","content":[{"text":"Voilà."}]`),
		item(
			`"type":"reasoning","id":"bare"`,
		),
		item(second),
		item(`"type":"function_call","id":"f","call_id":"c","name":"a","arguments":"{}"`),
		item(`"type":"message","id":"m2","phase":"final_answer","content":[{"text":"Done."}]`),
		item(`"type":"reasoning","id":"last","encrypted_content":"three"`),
		named("response.completed", `"response":{}`),
	)
	wantField(t, a.sent(t, model.Request{Messages: o.step(t, 1, true)}), "input", `[
		{`+first+`},{"type":"message","role":"assistant","phase":"commentary","content":"Voilà."},
		{`+second+`},{"type":"function_call","call_id":"c","name":"a","arguments":"{}"},
		{"type":"message","role":"assistant","phase":"final_answer","content":"Done."},
		{"type":"function_call_output","call_id":"c","output":"result 1"}]`)
}

func TestTheSummariesOfAResponseAreParagraphs(t *testing.T) {
	part := named(
		"response.reasoning_summary_part.added",
		`"item_id":"r"`,
	) + named(
		"response.reasoning_summary_text.delta",
		`"delta":"Hm."`,
	)
	responses().hear(t, part, part, responses().whole(script{})).want(t, script{thought: "Hm.\n\nHm."})
}

func TestAFilteredResponseIsNotACutOne(t *testing.T) {
	o := responses().hear(t, named("response.incomplete", `"response":{"incomplete_details":{"reason":"content_filter"}}`))
	wantFault(t, o.err, model.Refused, "content_filter")
}

func TestReasoningThatOnlyTheEndOfAResponseHasIsKept(t *testing.T) {
	a := responses()
	o := a.hear(t,
		named("response.output_item.done", `"item":{"type":"reasoning","id":"r"}`),
		named("response.output_item.done", `"item":{"type":"message","id":"m","content":[{"text":"a"}]}`),
		named("response.completed", `"response":{"output":[{"id":"r","encrypted_content":"late"},{"id":"m"}]}`),
	)
	wantField(t, a.sent(t, model.Request{Messages: o.step(t, 1, true)}), "input", `[
		{"type":"reasoning","id":"r","summary":[],"encrypted_content":"late"},
		{"type":"message","role":"assistant","content":"a"}]`)
}
