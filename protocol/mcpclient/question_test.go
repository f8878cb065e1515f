package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
)

// answering is a user who gives these answers, and then none. "" refuses.
func answering(ctx context.Context, answers ...string) (_ context.Context, asked *strings.Builder) {
	asked = &strings.Builder{}
	return tool.WithAsker(ctx, func(_ context.Context, action event.Action) (string, error) {
		fmt.Fprintln(asked, action.Question.Text, action.Question.Choices)
		if len(answers) == 0 {
			return "", errors.New("the question got no answer")
		}
		answer := answers[0]
		answers = answers[1:]
		if answer == "" {
			return "", tool.Refusal("the user refused it")
		}
		return answer, nil
	}), asked
}

func TestElicitationsAreQuestions(t *testing.T) {
	const form = `"requestedSchema":{"required":["mail","age"],"properties":{
		"mail":{"type":"string","format":"email"},"age":{"type":"integer","minimum":18},
		"news":{"type":"boolean","default":true},"note":{"type":"string"},
		"tints":{"type":"array","items":{"anyOf":[{"const":"#f00","title":"Red"},{"const":"#00f","title":"Blue"}]}}}}`
	const single = `"requestedSchema":{"properties":{"sure":{"type":"boolean"}}}`
	const link = `"requestedSchema":{"properties":{"link":{"type":"string","format":"uri"}}}`
	const towns = `"requestedSchema":{"properties":{"towns":{"type":"array","items":{"enum":["Paris","Paris, Texas","Oslo"]}}}}`
	const page = `"mode":"url","url":"https://xn--bank.example/pay?id=1"`
	for _, tt := range []struct{ params, answers, want, shown string }{
		{form, "a@b.c|30|Send", `{"action":"accept","content":{"age":30,"mail":"a@b.c","news":true}}`, "`note`: left out"},
		{
			form, "nobody|a@b.c|7|30|Change tints|red, Blue|Change news|-|yes",
			`{"action":"accept","content":{"age":30,"mail":"a@b.c","tints":["#f00","#00f"]}}`, "name@example.com",
		},
		{form, "a@b.c|30|Decline", `{"action":"decline"}`, "MCP server `s` asks: `Well?`"},
		{form, "a@b.c|", `{"action":"decline"}`, "`age`"},
		{form, "a@b.c", `{"action":"cancel"}`, "`age`"},
		{form, "x|y|z|a@b.c|30|Send", `{"action":"cancel"}`, "does not fit"},
		{form, "Ada <a@b.c>|a@b.c|30|Send", `{"action":"accept","content":{"age":30,"mail":"a@b.c","news":true}}`, "does not fit"},
		{link, "/path|https://a.example#top", `{"action":"accept","content":{"link":"https://a.example#top"}}`, "does not fit"},
		{towns, "Oslo, Paris, Texas,Paris", `{"action":"accept","content":{"towns":["Oslo","Paris, Texas","Paris"]}}`, ""},
		{single, "No", `{"action":"accept","content":{"sure":false}}`, "[Yes No]"},
		{`"requestedSchema":{"type":"object"}`, "Send", `{"action":"accept","content":{}}`, "[Send Decline]"},
		{page, "Done", `{"action":"accept"}`, "`https://xn--bank.example/pay?id=1`"},
		{page, "no", `{"action":"decline"}`, "look like another site"},
		{`"mode":"url","url":"file:///bin/sh"`, "Done", `{"action":"cancel"}`, ""},
	} {
		var req mcp.ElicitationRequest
		if err := json.Unmarshal([]byte(`{"message":"Well?",`+tt.params+`}`), &req.Params); err != nil {
			t.Fatal(err)
		}
		q := questions{server: "s"}
		ctx, asked := answering(t.Context(), strings.Split(tt.answers, "|")...)
		_, end := q.begin(ctx)
		result, _ := q.Elicit(t.Context(), req) // as on stdio, where its context is not the call's
		if got, _ := json.Marshal(result.ElicitationResponse); string(got) != tt.want {
			t.Errorf("%q gave %s", tt.answers, got)
		}
		wantIn(t, asked, tt.shown)
		if told := end(); strings.Contains(told, "Well?") == strings.Contains(tt.want, "accept") {
			t.Errorf("after %q the model is told %q", tt.answers, told)
		}
		if late, _ := q.Elicit(t.Context(), req); late.Action != mcp.ElicitationResponseActionCancel {
			t.Errorf("with no call running, the action is %s", late.Action)
		}
	}
}

// scripted is a server of 2026-07-28 with one tool, whose calls get what reply makes of their bodies.
func scripted(t *testing.T, inputSchema string, reply func(body string) string) *Set {
	t.Helper()
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req rpc
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &req)
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch req.Method {
		case "server/discover":
			answer = `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"a","inputSchema":` + inputSchema + `}]}`
		case "tools/call":
			answer = reply(string(body))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, req.ID, answer)
	}))
	t.Cleanup(srv.Close)
	return attempted(t, Server{Name: "s", URL: srv.URL})
}

func repeated(body string) string {
	return fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}]}`, body)
}

func TestACallIsRepeatedWithTheInputThatItsServerRequires(t *testing.T) {
	s := scripted(t, `{}`, func(body string) string {
		if strings.Contains(body, "inputResponses") {
			return repeated(body)
		}
		return `"result":{"resultType":"input_required","requestState":"kept","inputRequests":{"q":{"method":"elicitation/create",
			"params":{"message":"Which?","requestedSchema":{"properties":{"tint":{"type":"string"}}}}}}}`
	})
	ctx, _ := answering(t.Context(), "teal")
	got, err := use(ctx, find(t, s, "s__a"), "{}")
	wantIn(t, fmt.Sprint(got.Text, err), `"tint":"teal"`, `"requestState":"kept"`, `"elicitation":{"form":{},"url":{}}`)
}

func TestACallThatWaitsForAPageIsSentAgainOnlyIfTheUserWentThere(t *testing.T) {
	for answer, want := range map[string]string{"Done": "tools/call", "Decline": "refused the call"} {
		replies := make(chan string, 1)
		replies <- `"error":{"code":-32042,"message":"sign in","data":{"elicitations":[{"mode":"url","url":"https://example.com"}]}}`
		s := scripted(t, `{}`, func(body string) string {
			select {
			case first := <-replies:
				return first
			default:
				return repeated(body)
			}
		})
		ctx, _ := answering(t.Context(), answer)
		got, err := use(ctx, find(t, s, "s__a"), "{}")
		wantIn(t, fmt.Sprint(got.Text, err), want)
	}
}

func TestAnOddSchemasArgumentsReachTheServerAsItNamesThem(t *testing.T) {
	s := scripted(t, `{"required":true,"anyOf":[{"properties":{"$top":{"type":["int","null"]}}},{"$ref":"#"}]}`, repeated)
	got, err := use(t.Context(), find(t, s, "s__a"), `{"top":"5"}`)
	wantIn(t, fmt.Sprint(got.Text, err), `"arguments":{"$top":5}`)
}

func TestAFormPastItsLimitsIsCancelledUnseen(t *testing.T) {
	fields := map[string]any{}
	for i := range maxFields + 1 {
		fields[fmt.Sprint(i)] = map[string]any{}
	}
	for want, params := range map[string]mcp.ElicitationParams{
		"over 50 fields": {RequestedSchema: map[string]any{"properties": fields}},
		"32 KiB":         {RequestedSchema: map[string]any{}, Message: strings.Repeat("x", maxQuestion)},
	} {
		var q questions
		ctx, asked := answering(t.Context(), choiceSend)
		ctx, end := q.begin(ctx)
		if got := q.put(ctx, params); got.Action != mcp.ElicitationResponseActionCancel || asked.Len() > 0 {
			t.Errorf("got %v after asking %.200q", got, asked)
		}
		wantIn(t, end(), want)
	}
}
