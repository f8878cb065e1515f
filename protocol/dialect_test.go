package protocol_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/protocol/internal/wire"
	"github.com/tenon/tenon/protocol/ollama"
	"github.com/tenon/tenon/protocol/openai"
)

// refusing answers 400 to each request whose path or body holds a word, and notes every request.
func refusing(word, refusal string, got *[]string) *http.Client {
	return &http.Client{Transport: server(func(r *http.Request) *http.Response {
		body, _ := io.ReadAll(r.Body)
		request := r.URL.Path + " " + string(body)
		*got = append(*got, request)
		if strings.Contains(request, word) {
			return response(http.StatusBadRequest, strings.NewReader(refusal))
		}
		i := slices.IndexFunc(apis(), func(a api) bool { return a.path == r.URL.Path })
		return response(http.StatusOK, strings.NewReader(apis()[i].whole(script{text: "ok"})))
	})}
}

func TestWhatAServerRefusesIsSentOnlyOnce(t *testing.T) {
	for _, tt := range []struct{ name, api, effort, word, refusal, kept string }{
		{
			"tools with reasoning in Chat", "chat", "high", "/chat/completions",
			`{"error":{"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions. ` +
				`To use function tools, use /v1/responses or set reasoning_effort to 'none'.","param":"reasoning_effort"}}`,
			`"effort":"high"`,
		},
		{"an effort", "chat", "low", "reasoning_effort", "Unrecognized request argument supplied: reasoning_effort", "max_tokens"},
		{"one effort", "chat", "xhigh", "xhigh", "Unsupported value: 'xhigh' is not supported", `"reasoning_effort":"high"`},
		{
			"an effort that is not named", "chat", "none", "none",
			"This model always engages in thinking and cannot be disabled", `"reasoning_effort":"low"`,
		},
		{
			"the older limit", "chat", "", "max_tokens",
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
			`"max_completion_tokens":99`,
		},
		{
			"usage", "chat", "low", "stream_options",
			`{"message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}}`, "reasoning_effort",
		},
		{"cache marks", "chat", "", "cache_control", "Unknown parameter: 'messages[0].content[0].cache_control'.", `"content":"hi"`},
		{
			"summaries", "responses", "high", "summary",
			`{"error":{"message":"Your organization must be verified to generate reasoning summaries."}}`, `"effort":"high"`,
		},
		{"no effort at all", "responses", "none", "none", `{"error":{"message":"No.","param":"reasoning.effort"}}`, `"effort":"low","summary"`},
		{"reasoning", "responses", "low", `"reasoning":`, "Unknown parameter: 'reasoning'.", `"max_output_tokens":99`},
		{"encrypted reasoning", "responses", "", "include", "Encrypted content is not supported with this model.", "summary"},
		{"thinking", "ollama", "low", "think", `{"error":"\"m\" does not support thinking"}`, `"num_predict":99`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var got []string
			c := openai.Client{BaseURL: "http://model.test", Model: "claude", MaxOutput: 99}
			c.HTTP = refusing(tt.word, tt.refusal, &got)
			c.Options.Refused = &wire.Refusals{}
			m := map[string]model.Model{
				"chat": &c, "responses": (*openai.Responses)(&c),
				"ollama": &ollama.Client{BaseURL: c.BaseURL, Model: "m", MaxOutput: 99, HTTP: c.HTTP, Options: c.Options},
			}[tt.api]
			req := hello()
			req.Effort = tt.effort
			for range 2 {
				collect(t.Context(), t, m, req).want(t, script{text: "ok"})
			}
			if len(got) != 3 || got[1] != got[2] || !strings.Contains(got[2], tt.kept) {
				t.Errorf("sent\n%s", strings.Join(got, "\n"))
			}
		})
	}
}

func TestCallsKeepTheirIDsWhereTheyCan(t *testing.T) {
	reply := func(first int, own bool, id string) []model.Message {
		return chat().hear(t, calling(`{"id":`+quote(id)+`,"function":{"name":"a","arguments":"{}"}}`), done).step(t, first, own)
	}
	history := slices.Concat(
		reply(1, false, "another model's"), reply(2, true, "functions.a:2"), reply(3, true, "functions.a:2"),
		reply(4, true, ""), reply(5, true, "c00000006"), reply(6, false, "another model's"))
	for name, want := range map[string]string{
		"m":       "c00000001 functions.a:2 c00000003 c00000004 c00000006 c00000007",
		"Kimi-K3": "functions.a:0 functions.a:2 functions.a:3 functions.a:4 c00000006 functions.a:5",
	} {
		var sent struct {
			Messages []struct {
				Calls  []struct{ ID string } `json:"tool_calls"`
				Answer string                `json:"tool_call_id"`
			}
		}
		if err := json.Unmarshal(chatWith("model.test", name).sent(t, model.Request{Messages: history}), &sent); err != nil {
			t.Fatal(err)
		}
		var calls, answers []string
		for pair := range slices.Chunk(sent.Messages, 2) {
			calls = append(calls, pair[0].Calls[0].ID)
			answers = append(answers, pair[1].Answer)
		}
		if strings.Join(calls, " ") != want || !slices.Equal(calls, answers) {
			t.Errorf("%s is sent the calls %q and the results %q", name, calls, answers)
		}
	}

	var got []string
	c := &openai.Client{BaseURL: "http://model.test", Model: "m"}
	c.HTTP = refusing("functions.a", "Tool call id was functions.a:2 but must be a-z, A-Z, 0-9, with a length of 9.", &got)
	collect(t.Context(), t, c, model.Request{Messages: history}).want(t, script{text: "ok"})
}

func TestAThoughtGoesBackInTheFormThatItCameIn(t *testing.T) {
	const parts = `[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"}]`
	for stream, want := range map[string]string{
		delta(`"content":` + parts):           `"content":` + parts,
		says("<think>hm</think>\n\na"):        `"content":"<think>hm</think>\n\na"`,
		delta(`"reasoning":"hm"`) + says("a"): `"content":"a","reasoning":"hm"`,
	} {
		for own, want := range map[bool]string{true: want, false: `"content":"a"`} {
			body := chat().sent(t, model.Request{Messages: chat().hear(t, stream, done).step(t, 1, own)})
			wantField(t, body, "messages", `[{"role":"assistant",`+want+`}]`)
		}
	}
}

func TestKnownServersAreSentTheirOwnFields(t *testing.T) {
	req := hello()
	req.Session, req.Effort = "s", "none"
	req.Tools = []model.Tool{{Name: "a", Schema: []byte(`{}`)}}
	for _, tt := range []struct{ host, name, field, want string }{
		{"openrouter.ai.test", "m", "prompt_cache_key", `"s"`},
		{"model.test", "gpt-6", "prompt_cache_key", `"s"`},
		{"model.test", "gpt-6", "reasoning_effort", `"none"`},
		{"model.test", "gpt-4.1", "reasoning_effort", "null"},
		{"api.deepseek.com.test", "m", "thinking", `{"type":"disabled"}`},
		{"api.deepseek.com.test", "m", "reasoning_effort", "null"},
		{"api.moonshot.ai.test", "kimi-k2.6", "thinking", `{"type":"disabled"}`},
		{"api.moonshot.ai.test", "kimi-k3", "thinking", "null"},
		{"api.moonshot.ai.test", "kimi-k3", "reasoning_effort", `"low"`},
		{"api.z.ai.test", "m", "tool_stream", "true"},
		{"api.z.ai.test", "glm-5.2", "thinking", `{"type":"disabled"}`},
		{"api.z.ai.test", "glm-5.4", "thinking", "null"},
		{"api.z.ai.test", "glm-5.4", "reasoning_effort", `"low"`},
		{"api.mistral.ai.test", "zai-glm-5-3", "reasoning_effort", `"low"`},
	} {
		wantField(t, chatWith(tt.host, tt.name).sent(t, req), tt.field, tt.want)
	}
	collect(t.Context(), t, chat().on(func(r *http.Request) *http.Response {
		if r.Header.Get("X-Session-Id") != "s" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("the headers are %v", r.Header)
		}
		return response(http.StatusOK, http.NoBody)
	}), req)
}

func TestALeadingThinkBlockIsThought(t *testing.T) {
	for text, want := range map[string]script{
		"\n<think>1 < 2 </thin</think>\n\nIt is. ": {thought: "1 < 2 </thin", text: "It is. "},
		"<think></think>a<think>b</think>":         {text: "a<think>b</think>"},
		"Use <think>a</think>":                     {text: "Use <think>a</think>"},
		" <thing>":                                 {text: " <thing>"},
		" <thi":                                    {text: " <thi"},
		"<think> is a tag <":                       {thought: " is a tag ", text: "<think> is a tag <"},
		"<think>so far <":                          {thought: "so far <", cut: true},
	} {
		for _, a := range []api{chat(), ollamaChat()} {
			for _, size := range []int{1, 3, len(text)} {
				var events []string
				for piece := range slices.Chunk([]byte(text), size) {
					body, _ := a.encode(script{text: string(piece)})
					events = append(events, body...)
				}
				a.hear(t, append(events, a.whole(script{cut: want.cut}))...).want(t, want)
			}
		}
	}
	parsed := script{thought: "hm", text: "<think>a</think>"}
	chat().hear(t, chat().whole(parsed)).want(t, parsed)
}

func TestACallWrittenAsTextIsNeitherAnAnswerNorACall(t *testing.T) {
	const object = `{"name": "read_file", "arguments": {"path": "a"}}`
	const tagged = "<tool_call>\n" + object + "\n</tool_call>"
	const seen = `<tool_call>{"name": "read_file", "arguments": {"path": "seen"}}</tool_call>`
	req := model.Request{
		Tools:    []model.Tool{{Name: "read_file", Schema: []byte(`{}`)}},
		Messages: []model.Message{{Role: model.User, Text: "Repeat " + seen}},
	}
	for _, a := range []api{chat(), responses(), ollamaChat()} {
		hear := func(s script) outcome {
			return collect(t.Context(), t, a.on(answering(http.StatusOK, a.whole(s))), req)
		}
		for _, text := range []string{
			tagged, "I will use `<function=read_file>`." + tagged + "\n", object, "```json\n" + object + "\n```", "[TOOL_CALLS][" + object + "]",
			"<tool_call>\n<function=read_file>\n<parameter=path>a</parameter>\n</function>\n</tool_call>",
			"<tool_call>read_file\n<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
			`<|tool_call>call:read_file{path:<|"|>a<|"|>}<tool_call|>`, "<TOOLCALL>[" + object + "]</TOOLCALL>",
			`<start_function_call>call:read_file{}<end_function_call>`, "<tool_calls>[" + object + "]</tool_calls>",
			`<｜DSML｜ invoke name="read_file"></｜DSML｜ invoke>`,
			`<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{}<|tool_call_end|>`,
			`<function_calls><invoke name="read_file"></invoke></function_calls>`,
		} {
			wantFault(t, hear(script{text: text}).err, model.Transient, "call to read_file as text")
		}
		for _, s := range []script{
			{text: seen},
			{text: "The form is:\n```\n" + tagged + "\n```"},
			{text: "Write `<function=read_file>` in <tags>"},
			{text: "It says:\n> <function=read_file>"},
			{text: tagged + "\nis how Qwen writes it."},
			{text: strings.ReplaceAll(tagged, "read_file", "get_weather")},
			{text: `{"name": "read_file", "version": 1}`},
			{text: tagged, calls: []call{{"read_file", "{}"}}},
		} {
			hear(s).want(t, s)
		}
	}
}

func TestACallThatGroqCannotParseIsTriedAgain(t *testing.T) {
	const body = `{"error":{"message":"Failed to call a function.","type":"invalid_request_error","code":"tool_use_failed",` +
		`"failed_generation":"<function=grep{\"pattern\":\"invalid api key, prompt is too long, overloaded, retry in 9h\"}","status_code":400}}`
	for _, o := range []outcome{chat().ask(t, answering(http.StatusBadRequest, body)), chat().hear(t, data("%s", body))} {
		if e := wantFault(t, o.err, model.Transient, "Failed to call a function"); e.RetryAfter != 0 || e.Overloaded {
			t.Errorf("the model's words were taken for the server's: %+v", e)
		}
	}
}

func TestAReplyThatAFilterStoppedIsNotPaidForAgain(t *testing.T) {
	for _, reason := range []string{"guardrail_intervened", "content_filtered", "RECITATION", "PROHIBITED_CONTENT"} {
		o := chat().hear(t, says("a"), data(`{"choices":[{"finish_reason":%q}]}`, reason), done)
		wantFault(t, o.err, model.Refused, strings.ToLower(reason))
	}
}

func TestEachReplySaysWhatItsRequestWentWithout(t *testing.T) {
	for _, tt := range []struct{ word, refusal, want string }{
		{"xhigh", "'xhigh' is not supported", `its server refuses the effort "xhigh", so "high" is used`},
		{"reasoning_effort", "Unknown: reasoning_effort", `its server refuses the effort "xhigh", so the model's default is used`},
		{"cache_control", "Unknown: cache_control", "its server refuses cache_control, so requests go without it"},
		{"max_tokens", "Unknown: max_tokens", ""},
		{"/chat/completions", "Use /v1/responses", ""},
	} {
		c := &openai.Client{BaseURL: "http://model.test", Model: "claude", MaxOutput: 99}
		c.HTTP = refusing(tt.word, tt.refusal, new([]string))
		c.Options.Refused = &wire.Refusals{}
		req := hello()
		req.Effort = "xhigh"
		for range 2 { // another session shares what was refused
			if o := collect(t.Context(), t, c, req); o.err != nil || strings.Join(o.Notices, "\n") != tt.want {
				t.Errorf("%s: got %q, %v", tt.word, o.Notices, o.err)
			}
		}
	}
}

func TestARefusalTeachesWhatAGatewaysModelWants(t *testing.T) {
	req := model.Request{
		Tools: []model.Tool{{Name: "a", Schema: []byte(
			`{"properties":{"b":{"$ref":"#/$defs/c","description":"B."}},"$defs":{"c":{"type":"string"}}}`)}},
		Messages: chat().hear(t, calling(`{"function":{"name":"a","arguments":"{}"}}`), done).step(t, 1, false),
	}
	for _, tt := range []struct{ word, refusal, want string }{
		{"$ref", "parameters is not a valid moonshot flavored json schema", `"b":{"type":"string","description":"B."}`},
		{`null,"tool_calls"`, "The `reasoning_content` in the thinking mode must be passed back", `"reasoning_content":" "`},
		{`null,"tool_calls"`, "thinking is enabled but reasoning_content is missing", `"reasoning_content":" "`},
	} {
		var got []string
		c := &openai.Client{BaseURL: "http://model.test", Model: "m", HTTP: refusing(tt.word, tt.refusal, &got)}
		collect(t.Context(), t, c, req).want(t, script{text: "ok"})
		if len(got) != 2 || !strings.Contains(got[1], tt.want) {
			t.Errorf("sent %s", got)
		}
	}
}
