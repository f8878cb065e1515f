package protocol_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/openai"
)

func says(text string) string { return delta(`"content":` + quote(text)) }

func calling(deltas ...string) (stream string) {
	for _, d := range deltas {
		stream += delta(`"tool_calls":[` + d + `]`)
	}
	return stream
}

// chatWith is Chat Completions to one model on one host.
func chatWith(host, name string) api {
	a := chat()
	a.client = func(_ string, _ map[string]string, h *http.Client) client {
		return &openai.Client{BaseURL: "http://" + host, Model: name, HTTP: h}
	}
	return a
}

// wantField compares one field of a body, or the whole if name is empty. A missing one is null.
func wantField(t *testing.T, body []byte, name, want string) {
	t.Helper()
	var fields map[string]any
	var wanted any
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal([]byte(want), &wanted) != nil {
		t.Fatalf("one is not JSON:\n%s\n%s", body, want)
	}
	if name == "" && !reflect.DeepEqual(fields, wanted) || name != "" && !reflect.DeepEqual(fields[name], wanted) {
		t.Errorf("got  %s\nwant %s %s", body, name, want)
	}
}

func TestCallsArePutTogetherFromOddDeltas(t *testing.T) {
	two := []string{`a {"x":1}`, `b {"y":2}`}
	for _, tt := range []struct {
		name         string
		deltas, want []string
	}{
		{"interleaved", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":""}}`, `{"index":1,"id":"2","function":{"name":"b","arguments":"{\"y\""}}`,
			`{"index":0,"function":{"arguments":"{\"x\":1}"}}`, `{"index":1,"function":{"arguments":":2}"}}`,
		}, two},
		{"no index", []string{
			`{"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"function":{"arguments":":1}"}}`,
			`{"id":"2","function":{"name":"b"}}`, `{"function":{"arguments":"{\"y\":2}"}}`,
		}, two},
		{"the same index", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`,
			`{"index":0,"id":"2","function":{"name":"b"}}`, `{"index":0,"function":{"arguments":"{\"y\":2}"}}`,
		}, two},
		{"the same id", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}},{"index":1,"id":"1","function":{"name":"b","arguments":"{\"y\":2}"}}`,
		}, two},
		{"the same id and index", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`, `{"index":0,"id":"1","function":{"name":"b","arguments":"{\"y\":2}"}}`,
		}, two},
		{"the same id, index and tool", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`, `{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":2}"}}`,
			`{"index":0,"id":"1","function":{"name":"a"}}`, `{"index":0,"function":{"arguments":"{\"x\""}}`, `{"index":0,"function":{"arguments":":3}"}}`,
		}, []string{`a {"x":1}`, `a {"x":2}`, `a {"x":3}`}},
		{"a call sent again whole", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"index":0,"function":{"arguments":":1}"}}`,
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":1}"}}`,
		}, two[:1]},
		{"neither id nor index", []string{
			`{"function":{"name":"a","arguments":"{\"x\":1}"}}`, `{"function":{"name":"a","arguments":"{\"x\":2}"}}`,
		}, []string{`a {"x":1}`, `a {"x":2}`}},
		{"another tool after blank arguments", []string{
			`{"function":{"name":"a","arguments":""}}`, `{"function":{"name":"b","arguments":"{\"y\":2}"}}`,
		}, []string{"a ", two[1]}},
		{"an index that counts deltas", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"index":1,"function":{"arguments":":1}"}}`,
		}, two[:1]},
		{"id and name each time", []string{
			`{"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"id":"1","function":{"name":"a","arguments":":1}"}}`, `{"id":"1","function":{"name":"a","arguments":""}}`,
		}, two[:1]},
		{"the name comes late", []string{`{"index":0,"id":"1"}`, `{"index":0,"function":{"name":"a","arguments":"{\"x\":1}"}}`}, two[:1]},
		{"arguments as an object", []string{`{"id":"1","function":{"name":"a","arguments":{"x":1}}}`}, two[:1]},
		{"an empty object before the arguments", []string{
			`{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`, `{"index":0,"function":{"arguments":"{\"x\":1}"}}`,
		}, two[:1]},
		{"null arguments", []string{`{"id":"1","function":{"name":"a","arguments":null}}`}, []string{"a "}},
		{"arguments that stop short stay so", []string{`{"id":"1","function":{"name":"a","arguments":"{\"x\":"}}`}, []string{`a {"x":`}},
		{"a delta with nothing in it", []string{`{"index":0,"id":"","function":{"name":"","arguments":""}}`}, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := chat().hear(t, calling(tt.deltas...), finish("stop"), done)
			var got []string
			for _, call := range o.Calls {
				got = append(got, call.Tool+" "+call.Args)
			}
			if o.err != nil || !slices.Equal(got, tt.want) {
				t.Errorf("got %q, %v; want %q", got, o.err, tt.want)
			}
		})
	}
}

func TestChatServersEachHaveTheirWays(t *testing.T) {
	for name, tt := range map[string]struct {
		stream string
		want   script
	}{
		"no DONE":                  {says("a") + finish("stop"), script{text: "a"}},
		"no reason":                {says("a") + says("b") + done, script{text: "ab"}},
		"junk after DONE":          {says("a") + done + data("junk"), script{text: "a"}},
		"nulls":                    {data(`{"error":null,"usage":null}`) + delta(`"content":null`) + says("a") + done, script{text: "a"}},
		"a cost of another shape":  {says("a") + data(`{"usage":{"cost":{"total_cost":1}}}`) + done, script{text: "a"}},
		"a refusal":                {delta(`"refusal":"no"`) + finish("stop"), script{text: "no"}},
		"a thought by either name": {delta(`"reasoning":"a"`) + delta(`"reasoning_content":"b","reasoning":"b"`) + done, script{thought: "ab"}},
		"another name for a cut":   {says("a") + finish("model_length"), script{text: "a", cut: true}},
		"content in parts": {
			delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"}]`) + done,
			script{thought: "hm", text: "a"},
		},
	} {
		t.Run(name, func(t *testing.T) { chat().hear(t, tt.stream).want(t, tt.want) })
	}
	for chunk, want := range map[string]event.Usage{
		`{"usage":{"prompt_tokens":7,"cost":0.5}}`:                      {Input: 7, Cost: 0.5},
		`{"usage":{"prompt_tokens":7,"prompt_cache_hit_tokens":5}}`:     {Input: 7, CacheRead: 5},
		`{"choices":[{"usage":{"prompt_tokens":7,"cached_tokens":5}}]}`: {Input: 7, CacheRead: 5},
		`{"x_groq":{"usage":{"completion_tokens":2}}}`:                  {Output: 2},
	} {
		if got := chat().hear(t, says("a"), data("%s", chunk), done).Usage; got != want {
			t.Errorf("%s was read as %+v", chunk, got)
		}
	}
}

func TestChatServersEachFailTheirWay(t *testing.T) {
	for stream, cause := range map[string]string{
		"event: error\n" + data("busy"):                    "busy",
		`error: {"message":"busy"}` + "\n\n":               "busy",
		data(`{"choices":[{"error":{"message":"busy"}}]}`): "busy",
		data(`{"x_groq":{"error":"over_capacity"}}`):       "over_capacity",
		says("a") + finish("stop") + chat().failure:        "Overloaded",
		says("a") + finish("network_error"):                "network_error",
		says("a") + finish("never_seen"):                   "never_seen",
		says("a") + data(`{"choices":[{"finish_reason":"stop","native_finish_reason":"network_error"}]}`) + finish("stop"): "network_error",
		says("a") + finish("abort"): "abort",
		delta(`"role":"assistant"`): "no reply",
	} {
		wantFault(t, chat().hear(t, stream, done).err, model.Transient, cause)
	}
	wantFault(t, chat().hear(t, says("a"), finish("content_filter"), done).err, model.Refused, "content_filter")
}

func TestAChatRequestHasOnlyWhatEveryServerTakes(t *testing.T) {
	req := hello()
	req.Session, req.System, req.Effort = "s", "Be brief.", "low"
	req.Tools = []model.Tool{{Name: "a", Description: "Does a.", Schema: []byte(`{"type":"object"}`)}}
	wantField(
		t,
		chat().sent(t, req),
		"",
		`{"model":"m","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"low",
		"tools":[{"type":"function","function":{"name":"a","description":"Does a.","parameters":{"type":"object"}}}],
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"}]}`,
	)
}

func TestAChatServerGetsBackWhatItSent(t *testing.T) {
	const made = `{"id":"1","function":{"name":"a","arguments":"{}"}`
	detail := func(fields string) string { return delta(`"reasoning_details":[{` + fields + `}]`) }
	const claude = `"type":"reasoning.text","format":"anthropic-claude-v1","index":0`
	for _, tt := range []struct{ name, host, stream, message, call string }{
		{name: "reasoning_content", stream: delta(`"reasoning_content":"hm"`), message: `,"reasoning_content":"hm"`},
		{name: "reasoning", stream: delta(`"reasoning":"hm"`), message: `,"reasoning":"hm"`},
		{name: "an unsigned thought", stream: delta(`"reasoning":"hm"`) + detail(claude+`,"text":"hm"`)},
		{name: "DeepSeek, after another model", host: "api.deepseek.com.test", message: `,"reasoning_content":" "`},
		{name: "Moonshot, after another model", host: "api.moonshot.ai.test", message: `,"reasoning_content":" "`},
		{name: "a signature", call: `,"extra_content":{"sig":"s"}`},
		{
			name: "signed details",
			stream: detail(claude+`,"text":"h","signature":""`) + detail(claude+`,"text":"m"`) + detail(claude+`,"signature":"s"`) +
				detail(`"type":"reasoning.encrypted","data":"d"`) + detail(claude+`,"text":"unsigned"`),
			message: `,"reasoning_details":[{` + claude + `,"text":"hm","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]`,
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := chatWith(either(tt.host == "", "model.test", tt.host), "m")
			o := a.hear(t, tt.stream, calling(made+tt.call+`}`, `{"extra_content":null}`), done)
			wantField(t, a.sent(t, model.Request{Messages: o.step(t, 1, true)}), "messages", `[
				{"role":"assistant","content":null`+tt.message+`,"tool_calls":[
					{"id":"1","type":"function","function":{"name":"a","arguments":"{}"}`+tt.call+`}]},
				{"role":"tool","tool_call_id":"1","content":"result 1"}]`)
		})
	}
}

// sentMessages returns the messages of a long conversation, and its body.
func sentMessages(t *testing.T, a api) ([]map[string]any, []byte) {
	t.Helper()
	var sent struct{ Messages []map[string]any }
	body := a.sent(t, conversation(t, a, true))
	if err := json.Unmarshal(body, &sent); err != nil {
		t.Fatal(err)
	}
	return sent.Messages, body
}

func TestMistralIsSentRolesThatAlternate(t *testing.T) {
	sent, body := sentMessages(t, chatWith("api.mistral.ai.test", "devstral-latest"))
	for i, m := range sent[2:] {
		if before := sent[i+1]["role"]; m["role"] == "user" && before != "assistant" {
			t.Errorf("a user's message follows a %s's in %s", before, body)
		}
	}
	wantField(t, body, "stream_options", "null")
}

func TestMistralIsSentAnEffortThatTheModelHas(t *testing.T) {
	for _, tt := range []struct{ name, effort, want string }{
		{"mistral-medium-latest", "", "null"},
		{"mistral-medium-latest", "medium", `"high"`},
		{"mistral-small-2603", "low", `"none"`},
		{"mistral-small-2603", "max", `"high"`},
		{"mistral-large-latest", "low", `"low"`},
	} {
		req := hello()
		req.Effort = tt.effort
		wantField(t, chatWith("api.mistral.ai.test", tt.name).sent(t, req), "reasoning_effort", tt.want)
	}
}

func TestClaudeBehindARouterIsSentCacheMarks(t *testing.T) {
	for _, name := range []string{"anthropic/claude", "claude-sonnet-5-5", "us.anthropic.claude-opus", "openrouter/auto"} {
		sent, body := sentMessages(t, chatWith("model.test", name))
		var marked []any
		for _, m := range sent {
			walk(m, func(part map[string]any) {
				if part["cache_control"] != nil {
					marked = append(marked, part["text"])
				}
			})
		}
		if !slices.Equal(marked, []any{"Be brief.", "(empty)", "third"}) || refusals(body) != nil {
			t.Errorf("marked %q in %s", marked, body)
		}
	}
}

func wantModels(t *testing.T, a api, body string, want ...model.Info) {
	t.Helper()
	if got, err := a.on(answering(http.StatusOK, body)).List(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s lists %+v, %v", body, got, err)
	}
}

func TestAChatServerListsTheModelsThatChat(t *testing.T) {
	a := chat()
	for _, window := range []string{`"context_length":4`, `"context_window":4`, `"max_context_length":4`, `"max_model_len":4`, `"meta":{"n_ctx":4,"n_ctx_train":9}`} {
		wantModels(t, a, `{"data":[{"id":"a",`+window+`}]}`, model.Info{ID: "a", Window: 4})
	}
	wantModels(
		t,
		a,
		`{"data":[{"id":"Qwen3-Embedding"},{"id":"ocr","capabilities":{"completion_chat":false}},{"id":"a","capabilities":{"vision":false}}]}`,
		model.Info{ID: "a", Vision: new(false)},
	)
	wantModels(t, a, `{"data":[{"id":"a","context_length":"8k"},{},{"id":"b"}]}`, model.Info{ID: "a"}, model.Info{ID: "b"})
	wantModels(t, responses(), ` [{"id":"a"}]`, model.Info{ID: "a"})
	wantModels(t, a, `{"object":"list","data":null}`)
	wantModels(
		t,
		a,
		`{"data":[
		{"id":"a","architecture":{"input_modalities":["text","image"]},"top_provider":{"max_completion_tokens":9},
			"pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003","input_cache_write":"0.00000375"}},
		{"id":"free","pricing":{"prompt":"0","completion":"0"}},{"id":"auto","pricing":{"prompt":"-1","completion":"-1"}}]}`,
		model.Info{
			ID:        "a",
			MaxOutput: 9,
			Vision:    new(true),
			Price:     &model.Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75},
		},
		model.Info{ID: "free", Price: &model.Price{}},
		model.Info{ID: "auto"},
	)
	for body, cause := range map[string]string{`{"error":"no such endpoint"}`: "no such endpoint", `{}`: "no list", `null`: "no list"} {
		_, err := a.on(answering(http.StatusOK, body)).List(t.Context())
		wantFault(t, err, model.Refused, cause)
	}
}

func TestUsageIncludesWhatAServerCountsApart(t *testing.T) {
	const thought = `"completion_tokens_details":{"reasoning_tokens":3},`
	const upstream = `"cost":1,"cost_details":{"upstream_inference_cost":20}`
	for fields, want := range map[string]event.Usage{
		thought + `"total_tokens":15`: {Input: 10, Output: 5},
		thought + `"total_tokens":18`: {Input: 10, Output: 8},
		upstream:                      {Input: 10, Output: 5, Cost: 1},
		upstream + `,"is_byok":true`:  {Input: 10, Output: 5, Cost: 21},
		`"cost":1,"is_byok":true`:     {Input: 10, Output: 5}, // the listed price is nearer than the fee
	} {
		o := chat().hear(t, says("a"), data(`{"usage":{"prompt_tokens":10,"completion_tokens":5,%s}}`, fields), done)
		if o.Usage != want {
			t.Errorf("%s gave %+v, %v", fields, o.Usage, o.err)
		}
	}
}
