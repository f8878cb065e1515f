//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	historyTurns = 25
	readsPerTurn = 8
)

// history is a long session that an agent has stored.
type history struct {
	id      string
	answers []string
}

// fill plays turns that each read some files in one step, and answer in 1 KB.
func (s session) fill(a agent) history {
	long := history{id: s.id}
	for turn := range historyTurns {
		var answer strings.Builder
		for i := range 100 {
			fmt.Fprintf(&answer, "note%d-%d ", turn, i)
		}
		answer.WriteString("end.")
		s.play(&script{calls: [][]call{s.reads(a.read, readsPerTurn, 1000)}, say: []string{answer.String()}})
		long.answers = append(long.answers, answer.String())
	}
	time.Sleep(idleDelay) // an agent may store a turn after it has ended it
	return long
}

// load is the ms until session/load is answered and the editor has been shown each answer, in order.
func (s session) load(long history) float64 {
	missing, shown := long.answers, make(chan struct{})
	var received string
	s.listeners.Store(s.id, func(text string) {
		received += text
		for len(missing) > 0 && strings.Contains(received, missing[0]) {
			_, received, _ = strings.Cut(received, missing[0])
			missing = missing[1:]
		}
		if len(missing) == 0 {
			s.listeners.Delete(s.id)
			close(shown)
		}
	})
	s.calls.Store(0)
	took := timed(func() {
		s.call("session/load", object{"sessionId": s.id, "cwd": s.dir, "mcpServers": []any{}}, nil)
		await(s.process, shown, "show the session's answers")
	})
	if calls := s.calls.Load(); calls < historyTurns*readsPerTurn {
		s.fail("showed %d of the session's %d calls", calls, historyTurns*readsPerTurn)
	}
	return took
}

// join is the ms in which a second process loads the session, up to the last words of a turn that is still running.
// That process then cancels the turn, which shows that it has joined it.
func (s session) join(a agent, long history) float64 {
	words := fmt.Sprintf("Thinking over %d.", time.Now().UnixNano())
	_, all, wait := s.begin(&script{say: []string{words + "\n"}, stall: true})
	await(s.process, all, "relay the model's text")
	second := session{a.start(s.dir).initialize(), s.model, s.id, s.dir}
	defer second.stop()
	long.answers = append(slices.Clone(long.answers), words)
	took := second.load(long)
	second.send(object{"method": "session/cancel", "params": object{"sessionId": s.id}})
	wait("cancelled")
	return took
}
