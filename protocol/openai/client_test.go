package openai

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

// sent returns the fields of the body that a request is sent as.
func sent(t *testing.T, req model.Request) (fields map[string]json.RawMessage) {
	t.Helper()
	c := server(func(r *http.Request) *http.Response {
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
			t.Error(err)
		}
		return response(http.StatusOK, strings.NewReader(finish("stop")))
	}).client()
	if err := collect(t.Context(), t, c, req).err; err != nil {
		t.Fatal(err)
	}
	return fields
}

func sameJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var a, b any
	if json.Unmarshal(got, &a) != nil || json.Unmarshal([]byte(want), &b) != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARequestReachesARealServer(t *testing.T) {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("got %s %s with %v", r.Method, r.URL, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		sameJSON(t, body, `{"model":"m","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"low",
			"tools":[{"type":"function","function":{"name":"a","description":"Does a.","parameters":{"type":"object"}}}],
			"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"}]}`)
		_, _ = io.WriteString(w, says("hello")+finish("stop")+done)
	}))
	defer srv.Close()
	o := collect(t.Context(), t, &Client{BaseURL: srv.URL + "/v1/", Key: "key", Model: "m"}, model.Request{
		System: "Be brief.", Effort: "low", Messages: []model.Message{{Role: model.User, Text: "hi"}},
		Tools: []model.Tool{{Name: "a", Description: "Does a.", Schema: []byte(`{"type":"object"}`)}},
	})
	if o.text != "hello" || o.err != nil {
		t.Errorf("got %q, %v", o.text, o.err)
	}
}

func TestHistoryIsSentInAFormThatEveryServerTakes(t *testing.T) {
	png := []model.Image{{MIME: "image/png", Data: []byte("png")}}
	const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}`
	sameJSON(t, sent(t, model.Request{System: "s", Messages: []model.Message{
		{Role: model.User, Images: png},
		{Role: model.Assistant, Calls: []event.Call{{ID: 1, Tool: "fs." + strings.Repeat("é", 70), Args: "{}"}, {ID: 22, Args: "{}"}}},
		{Role: model.ToolResult, Call: 1, Text: "one", Images: png},
		{Role: model.ToolResult, Call: 22, Text: "two"},
		{Role: model.Assistant, Text: "Done.", Thought: "unasked"},
	}})["messages"], `[
		{"role":"system","content":"s"},
		{"role":"user","content":[`+image+`]},
		{"role":"assistant","content":null,"tool_calls":[
			{"id":"c00000001","type":"function","function":{"name":"fs`+strings.Repeat("_", 62)+`","arguments":"{}"}},
			{"id":"c00000022","type":"function","function":{"name":"_","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"c00000001","content":"one"},
		{"role":"tool","tool_call_id":"c00000022","content":"two"},
		{"role":"user","content":[{"type":"text","text":"The images from those results:"},`+image+`]},
		{"role":"assistant","content":"Done."}]`)
}

func TestAServerGetsBackWhatItSentWithACall(t *testing.T) {
	const call = `{"id":"1","function":{"name":"a","arguments":"{}"}`
	for _, tt := range []struct{ name, stream, reasoning, extra string }{
		{"reasoning_content", delta(`"reasoning_content":"hm"`) + calling(call+`}`), "hm", ""},
		{"a thought by another name", delta(`"reasoning":"hm"`) + calling(call+`}`), "", ""},
		{"a signature", calling(call+`,"extra_content":{"sig":"s"}}`, `{"extra_content":null}`), "", `{"sig":"s"}`},
		{"a null signature", calling(call + `,"extra_content":null}`), "", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := hear(t, tt.stream+done)
			var got []struct {
				Reasoning string `json:"reasoning_content"`
				Calls     []struct {
					Extra json.RawMessage `json:"extra_content"`
				} `json:"tool_calls"`
			}
			history := []model.Message{{Role: model.Assistant, Thought: o.thought, Calls: o.Calls}}
			if err := json.Unmarshal(sent(t, model.Request{Messages: history})["messages"], &got); err != nil {
				t.Fatal(err)
			}
			if m := got[1]; m.Reasoning != tt.reasoning || string(m.Calls[0].Extra) != tt.extra {
				t.Errorf("sent back %q and %q", m.Reasoning, m.Calls[0].Extra)
			}
		})
	}
}

func TestAnOddSchemaDoesNotFailEveryRequest(t *testing.T) {
	const sound = `{"type":"object","properties":{"z":{"anyOf":[{"type":"string"}]},"a":{"type":"array","items":{}}}}`
	for schema, want := range map[string]string{
		sound: sound, // models write arguments in the order given
		`{"type":"object","anyOf":[{"required":["a"]}],"not":{}}`:       `{"type":"object"}`,
		`{"properties":{"a":{"anyOf":[{"type":["array","null"]}]}}}`:    `{"properties":{"a":{"anyOf":[{"items":{},"type":["array","null"]}]}}}`,
		`{"properties":{"type":{"type":"array","default":{"type":1}}}}`: `{"properties":{"type":{"default":{"type":1},"items":{},"type":"array"}}}`,
	} {
		var got []toolSpec
		err := json.Unmarshal(sent(t, model.Request{Tools: []model.Tool{{Name: "a", Schema: []byte(schema)}}})["tools"], &got)
		if err != nil || string(got[0].Function.Parameters) != want {
			t.Errorf("%s was sent as %s, %v", schema, got[0].Function.Parameters, err)
		}
	}
}

func TestARefusalNamesItsCauseAndTheNextStep(t *testing.T) {
	for _, tt := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":{"message":"Bad key.","type":"auth"}}`, `model.test answered 401 Unauthorized: Bad key; check the key`},
		{404, `{"error":"no such model"}`, ": no such model; check the model's name"},
		{400, `[{"error":{"code":400,"message":"too long"}}]`, ": too long; choose another model"},
		{400, `{"error":null,"message":"too long"}`, ": too long;"},
		{400, `{"error":"Bad Request","message":"too long"}`, "too long;"},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"too long"}}}`, "too long;"},
		{422, `{"detail":"too long"}`, ": too long;"},
		{422, `{"detail":[{"loc":["body","tools"],"msg":"missing"}]}`, `"tools"`},
		{429, `{"message":"slow down"}`, ": slow down; send /continue"},
		{502, "<html>\n  Bad gateway\n</html>", ": <html> Bad gateway </html>;"},
		{503, "", ": no reason given;"},
		{500, strings.Repeat("x", 1<<20), ": " + strings.Repeat("x", 1000) + ";"},
	} {
		wantError(t, collect(t.Context(), t, answering(tt.status, tt.body), model.Request{}).err, tt.want)
	}
}

func TestAServerThatIsNotThereIsNamedWithoutItsPassword(t *testing.T) {
	rude := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer rude.Close()
	down := httptest.NewServer(nil)
	down.Close()
	for base, want := range map[string]string{
		"http://me:hunter2@" + down.Listener.Addr().String(): "cannot reach " + down.Listener.Addr().String(),
		"http://me:hunter2@" + rude.Listener.Addr().String(): rude.Listener.Addr().String() + " did not answer",
		"model.test:8080/v1":  "is no URL",
		"http://me:hunter2@[": "is no URL",
	} {
		err := collect(t.Context(), t, &Client{BaseURL: base}, model.Request{}).err
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestListGivesTheModelsThatChat(t *testing.T) {
	for _, tt := range []struct {
		name, body string
		want       []Listed
		cause      string
	}{
		{"windows by any name", `{"data":[{"id":"a"},{"id":"b","context_length":1},{"id":"c","context_window":2},{"id":"d","max_model_len":3},
			{"id":"e","meta":{"n_ctx":4,"n_ctx_train":9}}]}`, []Listed{{"a", 0}, {"b", 1}, {"c", 2}, {"d", 3}, {"e", 4}}, ""},
		{"other kinds", `{"data":[{"id":"Qwen3-Embedding"},{"id":"whisper-1"},{"id":"bge-reranker"},{"id":"a"}]}`, []Listed{{"a", 0}}, ""},
		{"odd entries", `{"data":[{"id":"a","context_length":"8k"},{},{"id":"b"}]}`, []Listed{{"a", 0}, {"b", 0}}, ""},
		{"a bare list", `[{"id":"a"}]`, []Listed{{"a", 0}}, ""},
		{"none yet", `{"object":"list","data":null}`, nil, ""},
		{"an error with status 200", `{"error":"no such endpoint"}`, nil, "no such endpoint"},
		{"a web page", `<html>`, nil, "check the base URL"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := answering(http.StatusOK, tt.body).List(t.Context())
			if tt.cause != "" {
				wantError(t, err, tt.cause)
			} else if err != nil || !slices.Equal(got, tt.want) {
				t.Errorf("got %v, %v; want %v", got, err, tt.want)
			}
		})
	}
	_, err := answering(http.StatusUnauthorized, "").List(t.Context())
	wantError(t, err, "check the key")
}
