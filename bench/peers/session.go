//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// session is an editor's side of one ACP session.
type session struct {
	*process
	model   *model
	id, dir string
}

func (p *process) initialize() *process {
	p.call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}}, nil)
	return p
}

func (b *bench) open(p *process, dir string) session {
	var opened struct{ SessionID string }
	p.call("session/new", object{"cwd": dir, "mcpServers": []any{}}, &opened)
	return session{p, b.model, opened.SessionID, dir}
}

// begin has the model play a script. The channels get the times of the first text, and of all of it.
func (s session) begin(script *script) (first, all <-chan time.Time, wait func(stop string)) {
	began, ended := make(chan time.Time, 1), make(chan time.Time, 1)
	want := strings.TrimSpace(strings.Join(script.say, ""))
	var received strings.Builder
	s.listeners.Store(s.id, func(text string) {
		if received.Len() == 0 && !strings.HasPrefix(text, want[:min(len(want), 3)]) {
			return // a notice of the agent's own
		}
		if received.Len() == 0 {
			began <- time.Now()
		}
		received.WriteString(text)
		if strings.TrimSpace(received.String()) == want {
			s.listeners.Delete(s.id)
			ended <- time.Now()
		}
	})
	prompt := []object{{"type": "text", "text": s.model.add(script)}}
	answer := s.process.begin("session/prompt", object{"sessionId": s.id, "prompt": prompt})
	return began, ended, func(stop string) {
		var result struct{ StopReason string }
		answer(&result)
		if result.StopReason != stop {
			s.fail("ended a turn with %q, not %q", result.StopReason, stop)
		}
	}
}

// play runs a whole turn, and returns when its first text came.
func (s session) play(script *script) time.Time {
	first, all, wait := s.begin(script)
	wait("end_turn")
	await(s.process, all, "relay the model's text")
	return <-first
}

// greet is a turn of one word.
func (s session) greet() (firstText time.Time, played *script) {
	played = &script{say: []string{"Hello.\n"}}
	return s.play(played), played
}

// work is a turn of one call a step. It returns the ms from each reply of the model to the next request.
func (s session) work(calls ...call) (steps []float64, played *script) {
	played = &script{calls: slices.Collect(slices.Chunk(calls, 1)), say: []string{"Done.\n"}}
	s.play(played)
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	return played.steps, played
}

// reads makes n files of about size bytes, and the calls that read them.
func (s session) reads(read func(path string) call, n, size int) (calls []call) {
	for i := range n {
		path := filepath.Join(s.dir, fmt.Sprintf("notes%d.txt", i))
		mark := fmt.Sprintf("mark-%d-%d-end", time.Now().UnixNano(), i)
		writeFile(path, strings.Repeat("A line of the file, which is of no interest to any reader.\n", size/59)+mark+"\n")
		calls = append(calls, read(path).wanting(mark))
	}
	return calls
}

// cancel is the ms from cancelling a turn whose model has gone silent to the turn's end.
func (s session) cancel() float64 {
	_, all, wait := s.begin(&script{say: []string{"Thinking it over.\n"}, stall: true})
	await(s.process, all, "relay the model's text")
	return timed(func() {
		s.send(object{"method": "session/cancel", "params": object{"sessionId": s.id}})
		wait("cancelled")
	})
}
