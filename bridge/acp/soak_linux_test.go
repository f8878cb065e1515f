package acp_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/tenon/tenon/internal/fake"
)

var soakTurns = flag.Int("turns", 0, "how many random turns TestSoak runs; with none it only tries each kind twice")

// heapRoom is what the heap may gain after the first round. The session that keeps its turns takes most of it.
const heapRoom = 1 << 20

// kind is a kind of turn.
type kind struct {
	name   string
	steps  []fake.Step
	stop   string // how it ends unless it is cancelled; "cancelled" if it ends no other way
	shows  string // words of its updates
	leaves bool   // the session has other processes after it than before
}

func kinds(m *fake.Model, unique int64) []kind {
	file, remote := fmt.Sprint("new/", unique), func(tool string) []fake.Step { return []fake.Step{fake.Call(tool, args{})} }
	var tried atomic.Bool
	dropOnce := func(r *fake.Reply) {
		if r.Delta(args{"content": "half"}); !tried.Swap(true) {
			panic(http.ErrAbortHandler)
		}
		fake.Say("whole")(r)
	}
	delegate := func(task string) []fake.Step {
		return []fake.Step{
			fake.Call(
				"spawn_agent",
				args{"type": "research", "task": task},
				"spawn_agent",
				args{"type": "code-review", "task": task},
			),
		}
	}
	return []kind{
		{"text", []fake.Step{fake.Say("a ", "few ", "pieces")}, "end_turn", "pieces", false},
		{
			"reads",
			[]fake.Step{
				fake.Call(
					"read_file",
					args{"path": "a.txt"},
					"grep",
					args{"pattern": "needle"},
					"glob",
					args{"pattern": "*"},
				),
			},
			"end_turn",
			"a.txt:1",
			false,
		},
		{
			"changes",
			[]fake.Step{write(file, "1"), edit(file, "1", "2"), fake.Call("delete_file", args{"path": file})},
			"end_turn",
			`"newText":"2"`,
			false,
		},
		{
			"command",
			[]fake.Step{fake.Run("echo $((6*7)) | tee log; sleep 9999 >/dev/null 2>&1 &")},
			"end_turn",
			`42\n`,
			false,
		},
		{
			"changing command",
			[]fake.Step{fake.Run(fmt.Sprintf("mkdir -p made; echo $((6*7)) >made/%d", unique))},
			"end_turn",
			`"newText":"42\n"`,
			false,
		},
		{"sandboxed command", []fake.Step{fake.Run("cat a.txt")}, "end_turn", "needle", false},
		{"sub-agents", delegate(m.Script(read("a.txt"), fake.Say("reported"))), "end_turn", "reported", false},
		{"model refuses", []fake.Step{fake.Fail(400, "no")}, "error", "", false},
		{"model drops", []fake.Step{dropOnce}, "end_turn", "whole", false},
		{"model hangs", []fake.Step{fake.Stall("half")}, "cancelled", "half", false},
		{"command hangs", []fake.Step{fake.Run("echo $((6*7)); sleep 9999 | cat")}, "cancelled", `42\n`, false},
		{"sub-agents hang", delegate(m.Script(read("a.txt"), fake.Stall(""))), "cancelled", "needle", false},
		{"stdio server", remote("piped__answer"), "end_turn", "it answered", false},
		{"HTTP server", remote("web__answer"), "end_turn", "it answered", false},
		{"stdio server hangs", remote("piped__hang"), "cancelled", "in_progress", false},
		{"HTTP server hangs", remote("web__hang"), "cancelled", "in_progress", false},
		{
			"background",
			[]fake.Step{fake.Call("run_command", args{"command": "echo up; sleep 9999", "background": true})},
			"end_turn",
			"completed",
			true,
		},
		{"HTTP server drops", remote("web__break"), "end_turn", "failed", true},
		{"stdio server dies", remote("piped__break"), "end_turn", "failed", true},
	}
}

// soak is one process of the program, under work.
type soak struct {
	*fake.Editor
	servers []any
	web     *httptest.Server
	idle    sync.Map // web's connections that carry no request
	probe   net.Conn
	turns   atomic.Int64

	mu    sync.Mutex
	tally map[string]int
}

// TestSoak holds that the program, once its work is done, holds no more than it did after the first round.
func TestSoak(t *testing.T) {
	s := newSoak(t)
	resident, rounds := s.open("session/new", ""), 2
	if *soakTurns > 0 {
		rounds = 10
	}
	parts := s.parts()
	var residents []place // which are never closed either
	for _, p := range parts {
		residents = append(residents, s.openFor(p))
	}
	var first reading
	for round := 0; round < rounds && !t.Failed(); round++ {
		var work sync.WaitGroup
		const workers = 8
		for worker := range workers {
			work.Go(func() { s.wander(rand.New(rand.NewPCG(uint64(round), uint64(worker))), *soakTurns/rounds/workers) })
		}
		s.everyKind(resident)
		random := rand.New(rand.NewPCG(uint64(round), workers))
		for range 1 + *soakTurns/rounds/100 {
			s.takeOver(random)
		}
		for i, p := range parts {
			p.run(residents[i], random)
			s.dropTurns(residents[i].id)
			passing := s.openFor(p)
			for range *soakTurns / rounds / 50 {
				p.run(passing, random)
			}
			s.open("session/close", passing.id)
		}
		work.Wait()
		now := s.settle(first)
		if round == 0 {
			first = now
		}
		t.Logf("after %5d turns: %v", s.turns.Load(), now)
		if now.exceeds(first) {
			t.Errorf("it has grown, and holds:\n%q\n%q\n%s", now.descriptors, now.processes, now.Stacks)
		}
	}
	s.Close()
	if left := s.processes(); len(left) > 0 {
		t.Errorf("these outlive the program: %q", left)
	}
	t.Log(s.tally)
}

func newSoak(t *testing.T) *soak {
	w := world(t)
	w.Write("a.txt", "needle\n")
	w.Env["HTTP_PROXY"] = upstream(t)
	mcp := server.NewStreamableHTTPServer(unreliable(nil))
	s := &soak{
		tally: map[string]int{},
		web: httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if bytes.Contains(body, []byte(`"break"`)) {
				panic(http.ErrAbortHandler)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			mcp.ServeHTTP(out, r)
		})),
	}
	s.web.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle || state == http.StateNew {
			s.idle.Store(conn, true)
		} else {
			s.idle.Delete(conn)
		}
	}
	s.web.Start()
	t.Cleanup(s.web.Close)
	s.servers = []any{
		args{"name": "piped", "command": w.Command().Path, "args": []string{asServer}},
		args{"type": "http", "name": "web", "url": s.web.URL},
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	w.Env[probeVar] = listener.Addr().String()
	s.Editor = w.Connect(options{})
	delete(w.Env, probeVar)
	if s.probe, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.probe.Close() })
	return s
}

func (s *soak) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[what]++
}

// open is also for close and delete, and returns the ID of the session.
func (s *soak) open(method, id string) string {
	opened := struct{ SessionID string }{id}
	if err := s.Begin(method, args{"cwd": s.World.Work, "sessionId": id, "mcpServers": s.servers})(&opened); err != nil {
		s.T.Errorf("%s: %v", method, err)
	}
	s.count(method)
	return opened.SessionID
}

// turn sends a prompt, and a cancel once moment returns, if there is one.
func (s *soak) turn(id, text, want string, moment func()) {
	wait := s.Begin("session/prompt", args{"sessionId": id, "prompt": []args{{"type": "text", "text": text}}})
	if moment != nil {
		moment()
		s.Notify("session/cancel", args{"sessionId": id})
	}
	response := struct{ StopReason string }{"error"}
	if err := wait(&response); response.StopReason != want && (moment == nil || response.StopReason != "cancelled") {
		s.T.Errorf("%q ended as %s, %v; want %s", text, response.StopReason, err, want)
	}
	s.count(response.StopReason)
}

// dropTurns takes back a session's conversation, so that all which it still holds of that is a leak.
func (s *soak) dropTurns(id string) {
	s.turn(id, s.World.Model.Script(fake.Say("one")), "end_turn", nil) // its work may have undone every other
	s.turn(id, "/rewind 1 chat", "end_turn", nil)
}

// undo may fail: sessions that share a workspace change each other's files.
func (s *soak) undo(id string) {
	err := s.Begin("session/prompt", args{"sessionId": id, "prompt": []args{{"type": "text", "text": "/undo"}}})(new(any))
	if err != nil && !strings.Contains(err.Error(), "/undo was not done") {
		s.T.Errorf("/undo: %v", err)
	}
	s.count("undo")
}

func (s *soak) kinds() []kind { return kinds(s.World.Model, s.turns.Add(1)) }

// awaiter returns a function that waits until a session has shown some words, from now on.
func (s *soak) awaiter(id, words string) func() {
	from := len(s.Sent())
	return func() {
		s.Until(words, func() bool {
			return words == "" || slices.ContainsFunc(s.Sent()[from:], func(m fake.Sent) bool {
				return bytes.Contains(m.Params, []byte(id)) && bytes.Contains(m.Params, []byte(words))
			})
		})
	}
}

// everyKind shows that each kind does what it says. Most run in a session that is never closed, so that what a turn leaves in its session adds up.
func (s *soak) everyKind(resident string) {
	passing := s.open("session/new", "")
	for i := range kinds(s.World.Model, 0) {
		k, id := s.kinds()[i], resident
		if k.leaves {
			id = passing
		}
		shown := s.awaiter(id, k.shows)
		s.turn(id, s.World.Model.Script(k.steps...), k.stop, map[bool]func(){true: shown}[k.stop == "cancelled"])
		shown()
	}
	s.turn(resident, "/compact", "end_turn", nil) // as a long session is
	s.open("session/close", passing)
}

// wander runs turns of any kind, cancels some at any moment, and goes from session to session.
func (s *soak) wander(random *rand.Rand, turns int) {
	for turns > 0 && !s.T.Failed() {
		id, broken := s.open("session/new", ""), false
		for left := 1 + random.IntN(30); left > 0 && turns > 0; left, turns = left-1, turns-1 {
			all := s.kinds()
			k := all[random.IntN(len(all))]
			var moment func()
			if k.stop == "cancelled" || random.IntN(5) == 0 {
				moment = func() { time.Sleep(time.Duration(random.IntN(1<<random.IntN(10))) * time.Millisecond) }
			}
			// A server that broke is not started again at once, so a call that would hang may fail instead.
			broken = broken || k.name == "HTTP server drops" || k.name == "stdio server dies"
			if broken && strings.HasSuffix(k.name, "server hangs") {
				k.stop = "end_turn"
			}
			s.turn(id, k.name+": "+s.World.Model.Script(k.steps...), k.stop, moment)
			switch random.IntN(40) {
			case 0:
				s.open("session/close", id)
				s.open("session/load", id)
			case 1:
				s.open("session/resume", id)
			case 2:
				s.undo(id)
			case 3:
				s.turn(id, "/compact", "end_turn", nil)
			}
		}
		s.open([]string{"session/close", "session/delete"}[random.IntN(2)], id)
	}
}

// takeOver kills another process of the program in the middle of a turn, undoes the turn, and goes on with its session.
func (s *soak) takeOver(random *rand.Rand) {
	dir := s.T.TempDir() // of its own, where no other session changes anything
	if err := os.WriteFile(filepath.Join(dir, "a.txt"), []byte("needle\n"), 0o644); err != nil {
		s.T.Fatal(err)
	}
	original := tree(s.T, dir)
	other := s.World.Connect(options{})
	other.Open("session/new", args{"cwd": dir, "mcpServers": s.servers})
	other.Start(
		s.World.Model.Script(
			fake.Call("piped__answer", args{}),
			fake.Run("echo more >>a.txt; mkdir b; echo c >b/c; sleep 9999 | cat"),
		),
	)
	moment := 1 + random.IntN(2)
	other.Until("the moment", func() bool { return len(other.Questions()) >= moment })
	time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
	other.Kill()
	s.count("kill")
	id := other.Session
	if err := s.Begin("session/load", args{"cwd": dir, "sessionId": id, "mcpServers": s.servers})(new(any)); err != nil {
		s.T.Errorf("session/load: %v", err)
	}
	s.undo(id)
	fake.Equal(s.T, "the tree after a kill and an undo", tree(s.T, dir), original)
	s.turns.Add(1)
	s.turn(id, s.World.Model.Script(read("a.txt")), "end_turn", nil)
	s.open("session/close", id)
}

// reading is what the program holds.
type reading struct {
	insides
	descriptors, processes []string
	resident               int // bytes
}

func (r reading) String() string {
	return fmt.Sprintf("heap %.2f MiB, resident %d MiB, %d goroutines, %d descriptors, %d processes",
		float64(r.Heap)/(1<<20), r.resident>>20, r.Goroutines, len(r.descriptors), len(r.processes))
}

func (r reading) exceeds(most reading) bool {
	return r.Heap > most.Heap+heapRoom || r.Goroutines > most.Goroutines || len(r.descriptors) > len(most.descriptors) ||
		len(r.processes) > len(most.processes)
}

// settle reads the program until it is at rest, and within the first reading if there is one and it gets there in time.
func (s *soak) settle(first reading) (now reading) {
	s.World.Model.Forget() // a client keeps up to two spare connections to each server, as chance has it
	for still, giveUp := 0, time.Now().Add(30*time.Second); time.Now().Before(giveUp); time.Sleep(50 * time.Millisecond) {
		for conn := range s.idle.Range {
			conn.(net.Conn).Close()
		}
		was := now
		if now, still = s.read(), still+1; now.exceeds(was) || was.exceeds(now) {
			still = 0
		}
		if still >= 6 && (first.Heap == 0 || !now.exceeds(first)) {
			break
		}
	}
	return now
}

func (s *soak) read() (r reading) {
	_, _ = s.probe.Write([]byte{0})
	if err := json.NewDecoder(s.probe).Decode(&r.insides); err != nil {
		s.T.Fatal(err)
	}
	proc := fmt.Sprint("/proc/", s.Cmd.Process.Pid)
	open, _ := filepath.Glob(proc + "/fd/*")
	for _, fd := range open {
		target, _ := os.Readlink(fd)
		r.descriptors = append(r.descriptors, target)
	}
	pages, _ := os.ReadFile(proc + "/statm")
	if _, err := fmt.Sscan(string(pages), new(int), &r.resident); err != nil || open == nil {
		s.T.Fatalf("%s cannot be read: %v", proc, err)
	}
	r.resident, r.processes = r.resident*os.Getpagesize(), s.processes()
	return r
}

// processes names the program's children, dead ones too, and all else that runs in the workspace, as an orphan would.
func (s *soak) processes() (names []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, proc := range all {
		dir, _ := os.Readlink(proc + "/cwd")
		status, _ := os.ReadFile(proc + "/status")
		if name, _, _ := strings.Cut(
			string(status),
			"\n",
		); dir == s.World.Work ||
			bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", s.Cmd.Process.Pid)) {
			names = append(names, name)
		}
	}
	return names
}
