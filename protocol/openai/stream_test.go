package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

// server answers requests with no network in between.
type server func(*http.Request) *http.Response

func (s server) RoundTrip(r *http.Request) (*http.Response, error) { return s(r), nil }

func (s server) client() *Client {
	return &Client{BaseURL: "http://model.test/v1", Model: "m", HTTP: &http.Client{Transport: s}}
}

func response(status int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Body: io.NopCloser(body)}
}

func answering(status int, body string) *Client {
	return server(func(*http.Request) *http.Response { return response(status, strings.NewReader(body)) }).client()
}

const done = "data: [DONE]\n\n"

func data(event string) string   { return "data: " + event + "\n\n" }
func delta(fields string) string { return data(`{"choices":[{"delta":{` + fields + `}}]}`) }
func says(text string) string    { return delta(`"content":"` + text + `"`) }
func finish(reason string) string {
	return data(`{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`)
}

func calling(deltas ...string) (stream string) {
	for _, d := range deltas {
		stream += delta(`"tool_calls":[` + d + `]`)
	}
	return stream
}

type outcome struct {
	text, thought string
	model.Reply
	err error
}

// collect reads a reply, which must end in exactly one Reply or error.
func collect(ctx context.Context, t *testing.T, c *Client, req model.Request) (o outcome) {
	t.Helper()
	ended := false
	for chunk, err := range c.Stream(ctx, req) {
		if ended {
			t.Fatal("the stream went on after its end")
		}
		o.text, o.thought, o.err = o.text+chunk.Text, o.thought+chunk.Thought, err
		if ended = err != nil || chunk.Reply != nil; chunk.Reply != nil {
			o.Reply = *chunk.Reply
		}
	}
	if !ended {
		t.Fatal("the stream ended with neither a reply nor an error")
	}
	return o
}

func hear(t *testing.T, stream string) outcome {
	t.Helper()
	return collect(t.Context(), t, answering(http.StatusOK, stream), model.Request{})
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %.300v; want %q in it", err, part)
		}
	}
}

func TestAWholeReplyIsRead(t *testing.T) {
	long := strings.Repeat("x", 300<<10)
	for _, tt := range []struct{ name, stream, text, thought string }{
		{"plain", delta(`"role":"assistant","content":null`) + says("a") + says("b") + finish("stop") + done, "ab", ""},
		{"comments and empty events", ": busy\n\n" + says("a") + "data:\n\nevent: ping\n\n" + data("{}") + finish("stop") + done, "a", ""},
		{"CRLF, and no space", strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(says("a") + finish("stop") + done), "a", ""},
		{"a very long line", says(long) + finish("stop") + done, long, ""},
		{"no DONE, nor a last blank line", says("a") + strings.TrimSpace(finish("stop")), "a", ""},
		{"no reason", says("a") + done, "a", ""},
		{"nothing to say", finish("stop") + done, "", ""},
		{"junk after DONE", says("a") + done + data("junk"), "a", ""},
		{"a null error", data(`{"error":null,"choices":[{"delta":{"content":"a"}}]}`) + done, "a", ""},
		{"a cost of another shape", says("a") + data(`{"usage":{"cost":{"total_cost":1}}}`) + done, "a", ""},
		{"a refusal", delta(`"refusal":"no"`) + finish("stop"), "no", ""},
		{"a thought by either name", delta(`"reasoning":"a"`) + delta(`"reasoning_content":"b","reasoning":"b"`) + says("c") + done, "c", "ab"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if o := hear(t, tt.stream); o.err != nil || o.text != tt.text || o.thought != tt.thought || o.Cut {
				t.Errorf("got text %.40q, thought %q, cut %t, error %v", o.text, o.thought, o.Cut, o.err)
			}
		})
	}
}

func TestUsageComesInAChunkOfItsOwn(t *testing.T) {
	o := hear(t, says("a")+finish("stop")+data(`{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":2,"cost":0.5}}`)+done)
	if want := (event.Usage{Input: 7, Output: 2, Cost: 0.5}); o.Usage != want {
		t.Errorf("got %+v, want %+v", o.Usage, want)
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
			o := hear(t, calling(tt.deltas...)+finish("stop")+done)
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

func TestAReplyAtTheOutputLimitIsMarked(t *testing.T) {
	for _, reason := range []string{"length", "model_length", "max_tokens"} {
		o := hear(t, calling(`{"id":"1","function":{"name":"a","arguments":"{\"x"}}`)+finish(reason)+done)
		if !o.Cut || len(o.Calls) != 1 || o.Calls[0].Args != `{"x` {
			t.Errorf("with %q got %+v", reason, o)
		}
	}
}

func TestACallCutBeforeItsArgumentsDoesNotPassForWhole(t *testing.T) {
	o := hear(t, calling(`{"id":"1","function":{"name":"a"}}`, `{"id":"2","function":{"name":"b"}}`)+finish("length")+done)
	if len(o.Calls) != 2 || o.Calls[0].Args != "" || o.Calls[1].Args == "" || json.Valid([]byte(o.Calls[1].Args)) {
		t.Errorf("got %+v", o.Calls)
	}
}

func TestAStreamThatFailsIsNeverASuccess(t *testing.T) {
	for _, tt := range []struct{ name, stream, cause string }{
		{"an error object", says("a") + data(`{"error":{"message":"overloaded"}}`) + done, "overloaded"},
		{"an error string", data(`{"error":"overloaded"}`) + done, "overloaded"},
		{"an error event", "event: error\n" + data("overloaded") + done, "overloaded"},
		{"an object that is an error", says("a") + data(`{"object":"error","message":"overloaded"}`) + done, "overloaded"},
		{"an error field", `error: {"message":"overloaded"}` + "\n\n" + done, "overloaded"},
		{"an error after the reason", says("a") + finish("stop") + data(`{"error":"overloaded"}`), "overloaded"},
		{"an error in place of a stream", `{"error":"no such endpoint"}`, "no such endpoint"},
		{"a web page", "<html>Sign in</html>", "Sign in"},
		{"no body", "", "no reply"},
		{"DONE alone", done, "no reply"},
		{"a role, then DONE", delta(`"role":"assistant"`) + done, "no reply"},
		{"an end in the text", says("a"), "ended before the reply did"},
		{"an end after a whole call", calling(`{"id":"1","function":{"name":"a","arguments":"{}"}}`), "ended before the reply did"},
		{"an end inside an event", says("a") + `data: {"choi`, "no chat completion"},
		{"a filter", says("a") + finish("content_filter") + done, "content_filter"},
		{"an abort", says("a") + finish("abort") + done, "abort"},
	} {
		t.Run(tt.name, func(t *testing.T) { wantError(t, hear(t, tt.stream).err, tt.cause, "/continue") })
	}
}

func TestABrokenConnectionMattersOnlyBeforeTheReason(t *testing.T) {
	reset := errors.New("connection reset")
	for stream, want := range map[string]error{says("a"): reset, says("a") + finish("stop"): nil} {
		c := server(func(*http.Request) *http.Response {
			return response(http.StatusOK, io.MultiReader(strings.NewReader(stream), iotest.ErrReader(reset)))
		}).client()
		if o := collect(t.Context(), t, c, model.Request{}); o.text != "a" || !errors.Is(o.err, want) {
			t.Errorf("after %q got %q, %v", stream, o.text, o.err)
		}
	}
}

// paced sends events with a pause before each, and then nothing until the request is cancelled.
func paced(pause time.Duration, events ...string) *Client {
	return server(func(r *http.Request) *http.Response {
		body, w := io.Pipe()
		context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
		go func() {
			for _, e := range events {
				select {
				case <-time.After(pause):
					_, _ = io.WriteString(w, e)
				case <-r.Context().Done():
				}
			}
		}()
		return response(http.StatusOK, body)
	}).client()
}

func TestSilenceEndsTheReply(t *testing.T) {
	alive := slices.Repeat([]string{": busy\n\n"}, 60)
	for _, tt := range []struct {
		name   string
		events []string
		after  time.Duration
	}{
		{"from the start", nil, firstPatience},
		{"a role is no first token", []string{delta(`"role":"assistant","content":""`)}, firstPatience},
		{"nor is a comment", alive, firstPatience},
		{"after text", append([]string{says("a")}, alive...), time.Minute + idlePatience},
		{"after a long call", slices.Repeat([]string{calling(`{"function":{"arguments":"x"}}`)}, 30), 30*time.Minute + idlePatience},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				wantError(t, collect(t.Context(), t, paced(time.Minute, tt.events...), model.Request{}).err, "went silent")
				if waited := time.Since(start); waited != tt.after {
					t.Errorf("gave up after %s, want %s", waited, tt.after)
				}
			})
		})
	}
}

func TestASlowReaderIsNotTheServersSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, err := range paced(0, says("a"), says("b"), done).Stream(t.Context(), model.Request{}) {
			if time.Sleep(time.Hour); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestACancelEndsTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if o := collect(ctx, t, paced(0, says("a")), model.Request{}); o.text != "a" || !errors.Is(o.err, context.DeadlineExceeded) {
			t.Errorf("got %q, %v", o.text, o.err)
		}
	})
}

func TestLeavingTheLoopEndsTheRequest(t *testing.T) {
	var asked *http.Request
	c := server(func(r *http.Request) *http.Response {
		asked = r
		return response(http.StatusOK, strings.NewReader(says("a")+says("b")))
	}).client()
	for range c.Stream(t.Context(), model.Request{}) {
		break
	}
	if asked.Context().Err() == nil {
		t.Error("the request is still open")
	}
}

func FuzzStream(f *testing.F) {
	f.Add(says("a") + finish("stop") + done)
	f.Add(": c\n\n" + delta(`"reasoning_content":"t"`) + calling(`{"index":0,"id":"1","function":{"name":"a.b","arguments":"{"}}`, `{"function":{"arguments":{}},"extra_content":[1]}`) + done)
	f.Add("event: error\n" + data(`[{"error":{"detail":[null]}}]`))
	f.Fuzz(func(t *testing.T, stream string) {
		o := hear(t, stream)
		if o.err == nil && o.text+o.thought == "" && len(o.Calls) == 0 && !strings.Contains(strings.ToLower(stream), "reason") {
			t.Error("an empty success that the server gave no reason for")
		}
		for _, call := range o.Calls {
			if call.Tool+call.Args == "" || call.Echo != nil && !json.Valid(call.Echo) {
				t.Errorf("got the call %+v", call)
			}
		}
	})
}
