//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// call is a tool call, with a text that the next request must hold.
type call struct {
	tool string
	args any // an object, or a string for a tool that takes free text
	want string
}

// wanting is the call with the text that its result must hold.
func (c call) wanting(text string) call {
	c.want = text
	return c
}

// script is a turn: the calls of each step, and then a text.
type script struct {
	calls [][]call
	say   []string
	stall bool // the reply never ends

	played  int
	replied time.Time
	steps   []float64 // ms from each reply to the whole of the next request
	sizes   []int     // of each request
	streams map[string][]byte
}

// model answers at once, in the API that it is asked in. It parses no request, so
// that a long one costs it only the reading.
type model struct {
	url      string
	received atomic.Int64 // bytes in the bodies of all requests

	mu      sync.Mutex
	scripts []*script
}

func newModel() *model {
	m := &model{}
	m.url = httptest.NewServer(m).URL
	return m
}

const marker = "Carry out job-"

// add returns the prompt that plays a script.
func (m *model) add(s *script) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, s)
	return fmt.Sprintf("%s%d please.", marker, len(m.scripts)-1)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := io.Copy(body, r.Body)
	arrived := time.Now()
	m.received.Add(int64(body.Len()))
	api := apiOf(r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/v1/models") {
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
		return
	}
	if err != nil || api == nil {
		http.NotFound(w, r)
		return
	}
	stream, stall := m.reply(api, body.Bytes(), arrived)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(stream) // a cancelled turn hangs up
	if stall {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func (m *model) reply(api *api, request []byte, arrived time.Time) (stream []byte, stall bool) {
	// Codex asks for a title as JSON, and the others in a request with no tools.
	if api.path == "/responses" && bytes.Contains(request, []byte(`"codex_output_schema"`)) {
		return api.text([]string{`{"title":"A title"}`}, true), false
	}
	at := bytes.LastIndex(request, []byte(marker))
	if at < 0 || !bytes.Contains(request, []byte(`"tools":[{`)) {
		return api.text([]string{"A title"}, true), false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var job int
	get(fmt.Fscan(bytes.NewReader(request[at+len(marker):]), &job))
	s := m.scripts[job]
	s.sizes = append(s.sizes, len(request))
	if s.played > 0 && s.played <= len(s.calls) {
		s.steps = append(s.steps, ms(arrived.Sub(s.replied)))
		for _, c := range s.calls[s.played-1] {
			if bytes.LastIndex(request[at:], []byte(c.want)) < 0 {
				//nolint:gocritic // the lock ends with the program
				log.Fatalf("the result of %s %v lacks %q: %.2000s", c.tool, c.args, c.want, request[at:])
			}
		}
	}
	if s.played < len(s.calls) {
		stream = api.call(fmt.Sprintf("call_%d_%d", job, s.played), s.calls[s.played])
	} else {
		stall = s.stall
		stream = s.streams[api.path]
		if stream == nil {
			stream = api.text(s.say, !stall)
		}
	}
	s.played++
	s.replied = time.Now()
	return stream, stall
}

// flood returns a maker of scripts that say n words, one a delta. They are encoded before any clock starts.
func flood(n int) func() *script {
	words, streams := make([]string, n), map[string][]byte{}
	for i := range words {
		words[i] = fmt.Sprintf("word%d ", i)
		if i%12 == 11 {
			words[i] = strings.Replace(words[i], " ", "\n", 1)
		}
	}
	for _, api := range apis {
		streams[api.path] = api.text(words, true)
	}
	return func() *script { return &script{say: words, streams: streams} }
}
