//go:build linux

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const answerTimeout = 3 * time.Minute

type object = map[string]any

func toJSON(value any) string { return string(get(json.Marshal(value))) }

// program is a command line, with all of its environment but PATH and HOME.
type program struct {
	argv, env []string
	home      string
}

// process is a program that speaks JSON-RPC on stdio. It is allowed whatever it asks for.
type process struct {
	cmd       *exec.Cmd
	home      string
	stdin     io.WriteCloser
	started   time.Time
	lastID    atomic.Int64
	asked     atomic.Bool
	calls     atomic.Int64 // how many tool calls it has shown
	waiting   sync.Map     // by request, a chan message
	listeners sync.Map     // by session, a func(string) for the agent's text
}

type message struct {
	ID            json.RawMessage
	Method        string
	Result, Error json.RawMessage
	Params        struct {
		SessionID string
		Options   []struct{ OptionID, Kind string }
		Update    struct {
			SessionUpdate string
			Content       json.RawMessage
		}
	}
}

func (p program) start(dir string) *process {
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1"}
	cmd.Env = append(cmd.Env, p.env...)
	stderr := get(os.Create(filepath.Join(p.home, "stderr")))
	defer stderr.Close()
	cmd.Dir = dir
	cmd.Stderr = stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, stdout := get(cmd.StdinPipe()), get(cmd.StdoutPipe())
	running := &process{cmd: cmd, home: p.home, stdin: stdin, started: time.Now()}
	must(cmd.Start())
	go running.read(stdout)
	return running
}

func (p *process) read(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), 64<<20)
	for lines.Scan() {
		var m message
		_ = json.Unmarshal(lines.Bytes(), &m) // a peer may print a log line
		switch {
		case m.Params.Update.SessionUpdate == "agent_message_chunk":
			var content struct{ Text string }
			must(json.Unmarshal(m.Params.Update.Content, &content))
			if listener, ok := p.listeners.Load(m.Params.SessionID); ok {
				listener.(func(string))(content.Text)
			}
		case m.Params.Update.SessionUpdate == "tool_call":
			p.calls.Add(1)
		case m.Method == "":
			if answer, ok := p.waiting.LoadAndDelete(string(m.ID)); ok {
				answer.(chan message) <- m
			}
		case m.Method == "session/request_permission":
			p.asked.Store(true)
			for _, option := range m.Params.Options {
				if option.Kind == "allow_once" {
					outcome := object{"outcome": "selected", "optionId": option.OptionID}
					p.send(object{"id": m.ID, "result": object{"outcome": outcome}})
					break
				}
			}
		}
	}
}

func (p *process) send(m object) {
	m["jsonrpc"] = "2.0"
	get(p.stdin.Write(append(get(json.Marshal(m)), '\n')))
}

// begin sends a request, and returns a function that waits for its result.
func (p *process) begin(method string, params object) func(result any) {
	id, answer := p.lastID.Add(1), make(chan message, 1)
	p.waiting.Store(fmt.Sprint(id), answer)
	p.send(object{"id": id, "method": method, "params": params})
	return func(result any) {
		m := await(p, answer, "answer "+method)
		if m.Error != nil {
			p.fail("refused %s: %s", method, m.Error)
		}
		must(json.Unmarshal(m.Result, cmp.Or[any](result, new(json.RawMessage))))
	}
}

func (p *process) call(method string, params object, result any) { p.begin(method, params)(result) }

func await[T any](p *process, c <-chan T, what string) (value T) {
	select {
	case value = <-c:
	case <-time.After(answerTimeout):
		p.fail("did not %s in %s", what, answerTimeout)
	}
	return value
}

func (p *process) fail(format string, args ...any) {
	stderr, _ := os.ReadFile(p.cmd.Stderr.(*os.File).Name())
	log.Fatalf("%s %s\n%s", p.cmd, fmt.Sprintf(format, args...), stderr[max(len(stderr)-2000, 0):])
}

// stop kills the process group, and the children that have left it, as opencode's server has.
func (p *process) stop() {
	for _, pid := range append(family(p.cmd.Process.Pid), -p.cmd.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
	}
	_ = p.cmd.Wait() // it reports the signal
}

// family is a process and all below it.
func family(pid int) []int {
	pids := []int{pid}
	for _, list := range get(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		children, _ := os.ReadFile(list) // the thread may have just ended
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(pids, family(get(strconv.Atoi(child)))...)
		}
	}
	return pids
}

// resident is the MiB that a process and those below it hold, with a page that they share counted once.
func resident(pid int) float64 { return held(pid, "Pss") }

func held(pid int, field string) (mib float64) {
	for _, member := range family(pid) {
		rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", member)) // a child may have just ended
		if _, rest, ok := strings.Cut(string(rollup), "\n"+field+":"); ok {
			var kib float64
			get(fmt.Sscan(rest, &kib))
			mib += kib / 1024
		}
	}
	return mib
}
