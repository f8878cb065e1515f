package mcpclient

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// TestMain lets the test binary stand in for a server on stdio.
func TestMain(m *testing.M) {
	if quirk, ok := os.LookupEnv("SERVER_QUIRK"); ok {
		serveStdio(quirk)
		return
	}
	goleak.VerifyTestMain(m)
}

// fake is a server that is written with no library, so that it can be wrong in ways
// that one would not allow, and so that mcp-go is not tested against itself.
type fake struct {
	quirk string
	note  func(string) // tells the test what has happened
	die   func()

	mu    sync.Mutex
	grown bool
}

type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Cursor    *string
		Arguments struct{ Result json.RawMessage }
	}
}

const listChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`

func named(names ...string) string {
	var tools []string
	for _, name := range names {
		tools = append(
			tools,
			fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`, name),
		)
	}
	return strings.Join(tools, ",")
}

// answer returns the messages that a request gets; none if it is left waiting.
func (f *fake) answer(r rpc) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	reply := func(key, value string) []string {
		return []string{fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, r.ID, key, value)}
	}
	result := func(value string) []string { return reply("result", value) }
	const tools = `"capabilities":{"tools":{"listChanged":true}}`
	switch what := strings.TrimSpace(r.Method + " " + r.Params.Name); {
	case f.quirk == "mute" || f.quirk == "shy" && what == "tools/list" || r.Params.Name == "hang" || what == "notifications/cancelled":
		f.note(what)
	case r.ID == nil:
	case what == "initialize" && f.quirk == "newest":
		return reply("error", `{"code":-32601,"message":"no such method"}`)
	case what == "initialize" && f.quirk == "terse":
		return reply("error", `{"code":-32000,"message":"2026-07-28 only"}`)
	case what == "initialize" && f.quirk == "toolless":
		return result(`{"protocolVersion":"2024-11-05","capabilities":{}}`)
	case what == "initialize":
		return result(`{"protocolVersion":"2025-06-18",` + tools + `}`)
	case what == "server/discover" && (f.quirk == "newest" || f.quirk == "terse"):
		return result(`{"supportedVersions":["2026-07-28"],` + tools + `}`)
	case what == "subscriptions/listen":
		f.note(what)
	case what == "tools/list" && f.quirk == "picky" && r.Params.Cursor != nil:
		return reply("error", `{"code":-32602,"message":"no such cursor"}`)
	case what == "tools/list" && f.grown && f.quirk == "flaky":
		f.quirk = ""
		return reply("error", `{"code":-32603,"message":"not now"}`)
	case what == "tools/list" && f.grown && f.quirk == "stalling":
		f.quirk = ""
	case what == "tools/list" && f.quirk != "toolless":
		return result(f.page(r.Params.Cursor))
	case what == "tools/call echo":
		return result(cmp.Or(string(r.Params.Arguments.Result), `{"content":[{"type":"text","text":"echo"}]}`))
	case what == "tools/call env":
		return result(fmt.Sprintf(`{"structuredContent":{"env":%q}}`, strings.Join(os.Environ(), " ")))
	case what == "tools/call grow":
		f.grown = true
		return append([]string{listChanged}, result(`{"content":[]}`)...)
	case what == "tools/call die":
		f.note(what)
		f.die()
	default:
		return reply("error", `{"code":-32602,"message":"not like that"}`)
	}
	return nil
}

func (f *fake) page(given *string) string {
	switch cursor := *cmp.Or(given, new("")); {
	case f.quirk == "blank" && given != nil && cursor == "":
		return `{"tools":[` + named("b") + `],"nextCursor":null}`
	case f.quirk == "blank", f.quirk == "picky", f.quirk == "sloppy": // the last two mean the end by it
		return `{"tools":[` + named("a") + `],"nextCursor":""}`
	case f.grown:
		return `{"tools":[` + named("echo", "new") + `]}`
	case f.quirk == "stuck":
		return `{"tools":[` + named("a"+cursor) + `],"nextCursor":"b"}`
	case f.quirk == "endless":
		names := make([]string, 1000)
		for i := range names {
			names[i] = fmt.Sprintf(`{"name":"%s%d"}`, cursor, i)
		}
		return `{"tools":[` + strings.Join(names, ",") + `],"nextCursor":"b` + cursor + `"}`
	case f.quirk == "odd":
		return `{"tools":[` + named("a.b", "a_b", "a/b", "読む", strings.Repeat("x", 70)+"1", strings.Repeat("x", 70)+"2") + `,
			{"name":"bare"},{"name":"php","description":"Kept.","inputSchema":{"type":"object","properties":[]}},
			{"name":"draft3","inputSchema":{"required":true}},{"name":"hint","inputSchema":{"required":["q"]},"annotations":{"readOnlyHint":"yes"}},7]}`
	}
	return `{"tools":[` + named("echo", "env", "grow", "hang", "die", "refuse") + `]}`
}

// serveStdio tells its notes to the address in SERVER_NOTES.
func serveStdio(quirk string) {
	post := func(path string, body io.Reader) {
		if resp, err := http.Post(os.Getenv("SERVER_NOTES")+path, "text/plain", body); err == nil {
			resp.Body.Close()
		}
	}
	f := &fake{quirk: quirk, note: func(what string) { post("/note", strings.NewReader(what)) }}
	f.die = func() {
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 50<<10)+"out of memory")
		os.Exit(1)
	}
	switch quirk {
	case "noisy":
		fmt.Print("Listening on stdio!\n\n{\"level\":\"info\"}\n[1]\n")
		fmt.Fprint(os.Stderr, strings.Repeat("x", 256<<10))
	case "careless":
		fmt.Fprint(os.Stderr, "key=0123456789abcdef "+strings.Repeat("x", keptStderr-10))
		return
	case "crash":
		f.die()
	case "wrapped": // as npx runs a server
		inner := exec.Command(os.Args[0])
		inner.Env, inner.Stdin, inner.Stdout = append(os.Environ(), "SERVER_QUIRK=stubborn"), os.Stdin, os.Stdout
		_ = inner.Run()
		return
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		go post("/hold", nil)
		defer time.Sleep(time.Minute)
	}
	for in := bufio.NewReader(os.Stdin); ; {
		var r rpc
		if line, err := in.ReadBytes('\n'); err != nil || json.Unmarshal(line, &r) != nil {
			return
		}
		for _, message := range f.answer(r) {
			fmt.Println(strings.ReplaceAll(message, "\n", ""))
		}
		if quirk == "wedged" && r.Method == "tools/list" {
			_, _ = in.Peek(1)
			f.note("wedged")
			time.Sleep(time.Minute)
		}
	}
}

// notes is what a server has told the test.
type notes chan string

func (n notes) await(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-n:
		if got != want {
			t.Fatalf("the server noted %q, want %q", got, want)
		}
	case <-time.After(30 * time.Second):
		t.Fatalf("the server never noted %q", want)
	}
}

func overStdio(t *testing.T, quirk string) (Server, notes) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	told := make(notes, 100)
	srv := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		what, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/hold" { // the connection lasts as long as the process
			told <- "alive"
			<-r.Context().Done()
			what = []byte("gone")
		}
		told <- string(what)
	}))
	t.Cleanup(srv.Close)
	env := map[string]string{
		"SERVER_QUIRK": quirk,
		"SERVER_NOTES": srv.URL,
		"GORACE":       "atexit_sleep_ms=0",
		"GOCOVERDIR":   t.TempDir(),
	}
	return Server{Name: "s", Command: self, Env: env}, told
}

func overHTTP(t *testing.T, quirk string) (Server, notes) {
	t.Helper()
	handler, told := handle(quirk)
	srv := httptest.NewServer(handler)
	t.Cleanup(srv.Close)
	return Server{
		Name:    "s",
		URL:     srv.URL + "/mcp?token=hunter2",
		Headers: map[string]string{"Authorization": "Bearer key"},
	}, told
}

// inMemory is overHTTP with no socket, so that the clock of synctest runs. Its test cannot be parallel.
func inMemory(t *testing.T, quirk string) (Server, notes) {
	t.Helper()
	handler, told := handle(quirk)
	was := http.DefaultTransport
	http.DefaultTransport = direct{handler}
	t.Cleanup(func() { http.DefaultTransport = was })
	return Server{Name: "s", URL: "http://server.test/mcp", Headers: map[string]string{"Authorization": "Bearer key"}}, told
}

type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	r, w := r.Clone(r.Context()), httptest.NewRecorder()
	if r.Body == nil {
		r.Body = http.NoBody
	}
	if d.ServeHTTP(w, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return w.Result(), nil
}

func handle(quirk string) (http.Handler, notes) {
	told := make(notes, 100)
	f := &fake{quirk: quirk, note: func(what string) { told <- what }, die: func() { panic(http.ErrAbortHandler) }}
	var sessions atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req rpc
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &req)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Mcp-Session-Id", "1")
		switch {
		case r.Header.Get("Authorization") != "Bearer key":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodGet && quirk == "restless":
			f.mu.Lock()
			f.grown = true
			f.mu.Unlock()
			fmt.Fprintf(w, "data: %s\n\ndata: %s\n\n", listChanged, `{"jsonrpc":"2.0","id":"ping","method":"ping"}`)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case string(req.ID) == `"ping"`:
			told <- "heard"
		case r.Header.Get("Last-Event-ID") != "":
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodGet && quirk == "noisy":
			w.WriteHeader(http.StatusNotFound) // as a framework does for a route that it lacks
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case req.Method == "initialize" && quirk == "newest":
			w.WriteHeader(http.StatusBadRequest)
		case req.Method == "initialize" && quirk == "forgetful":
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(sessions.Add(1)))
			fmt.Fprintf(w, "data: %s\n\n", f.answer(req)[0])
		case req.Method == "tools/call" && quirk == "forgetful" && r.Header.Get("Mcp-Session-Id") == "1":
			w.WriteHeader(http.StatusNotFound)
		case req.Params.Name == "die" && quirk == "forgetful":
			told <- "begun"
			fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n") // the answer is to be fetched with a GET
		case quirk == "picky" && req.Params.Cursor != nil:
			w.WriteHeader(http.StatusBadRequest)
		case req.ID == nil:
			f.answer(req)
			w.WriteHeader(http.StatusAccepted)
		default:
			messages := f.answer(req)
			for _, message := range messages {
				fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(message, "\n", ""))
			}
			if messages == nil {
				<-r.Context().Done()
			}
		}
	}), told
}

type wire func(t *testing.T, quirk string) (Server, notes)

func eachWire(t *testing.T, test func(*testing.T, wire)) {
	t.Parallel()
	for name, over := range map[string]wire{"stdio": overStdio, "HTTP": overHTTP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, over)
		})
	}
}
