package serve_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

func TestASessionFromStartToDeletion(t *testing.T) {
	r := newRig(t).start()
	r.Write("app/a.txt", "the content\n")
	s := r.session(object{"cwd": "app", "mode": "plan"})
	events := r.follow(s, 0)
	out := r.play(s, fake.Call("read_file", fake.Args{"path": "a.txt"}), fake.Say("it ", "is read"))
	fake.Equal(t, "the outcome", out.StopReason+": "+out.Text, "done: it is read")
	fake.Has(t, r.Model.Last().Raw, "the content")
	fake.Has(t, r.want("200", "POST", s+"/prompt", "\ufeff"+`{"text":"/status"}`+"\r\n").Text, "Mode: plan")
	failed := r.play(s, fake.Fail(400, "out of order"))
	fake.Has(t, fmt.Sprint(failed.StopReason, failed.Error), "failed", "out of order")

	shown := r.want("200", "GET", s, nil)
	fake.Equal(t, "the session", fmt.Sprint(shown.Workspace, " ", shown.State, " ", shown.Turns), r.Path("app")+" failed 2")
	fake.Equal(
		t,
		"the events so far",
		strings.Count(r.want("200", "GET", s+"/events?follow=false&after=2", nil).Raw, "\ndata: "),
		shown.Seq-2,
	)
	r.play(r.session(nil))
	fake.Equal(t, "sessions", len(r.want("200", "GET", "/v1/sessions", nil).Sessions), 2)
	fake.Equal(t, "more", r.want("200", "GET", "/v1/sessions?limit=1", nil).More, true)

	r.want("204", "DELETE", s, nil)
	events.until("")
	fake.Equal(t, "the last event", events.last, shown.Seq)
	r.want("404 not_found", "GET", s, nil)
	r.want("404 not_found", "POST", s+"/prompt", object{"text": "hello"})
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	r := newRig(t).start()
	r.Write("file", "")
	for _, body := range []any{
		object{"cwd": "missing"}, object{"cwd": "file"}, object{"mode": "wild"}, object{"model": "nobody/x"}, object{"effort": "vast"}, object{"dir": "."}, "[]",
	} {
		r.want("400 invalid", "POST", "/v1/sessions", body)
	}
	s := r.session(nil)
	before := r.journal(s)
	for _, body := range []any{
		nil, "{", `{"text":"a"}{}`, "{\"text\":\"\xff\"}",
		object{"text": 1},
		object{"text": " "},
		object{"text": "/contineu"},
		object{"text": "a", "wiat": false},
		object{"text": strings.Repeat("a", 2<<20+1)},
	} {
		r.want("400 invalid", "POST", s+"/prompt", body)
	}
	r.want("400 invalid", "POST", s+"/prompt", object{"text": "a"}, "Idempotency-Key", strings.Repeat("k", 256))
	r.want("413 too_large", "POST", s+"/prompt", strings.Repeat(" ", 12<<20))
	r.want("400 invalid", "POST", s+"/answer", object{"question": 1, "choice": "yes"})
	r.want("409 no_question", "POST", s+"/answer", object{"question": 1, "choice": "approve"})
	r.want("409 no_question", "POST", s+"/answer", object{"question": 99, "choice": "approve"})
	r.want("400 invalid", "GET", s+"/events", nil, "Last-Event-ID", "-1")
	r.want("409 ahead", "GET", s+"/events", nil, "Last-Event-ID", "3")
	r.want("400 invalid", "GET", "/v1/sessions?limit=0", nil)
	r.want("404 not_found", "GET", "/v1/sessions/..%2Fconfig", nil)
	r.want("404 not_found", "GET", s+"/blobs/..%2Flock", nil)
	fake.Equal(t, "the journal", r.journal(s), before)
}

func TestAPromptWithOneKeyRunsOnce(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	step, letGo := held("only ", "once")
	prompt := object{"text": r.Model.Script(step), "wait": false}
	var sent sync.WaitGroup
	var fresh atomic.Int32
	for range 8 {
		sent.Go(func() {
			a := r.send("POST", s+"/prompt", prompt, "Idempotency-Key", "first")
			if fake.Equal(t, "the status", a.Status, 202); !a.Replayed {
				fresh.Add(1)
			}
		})
	}
	sent.Wait()
	fake.Equal(t, "those that started a turn", fresh.Load(), 1)
	r.want("409 busy", "POST", s+"/prompt", prompt, "Idempotency-Key", "second")
	r.want("409 busy", "DELETE", s, nil)
	letGo()
	delete(prompt, "wait")
	first := r.want("200", "POST", s+"/prompt", prompt, "Idempotency-Key", "first")
	fake.Equal(t, "the text", first.Text, "only once")
	r.play(s, fake.Say("a later turn"))

	r.restart()
	fake.Equal(t, "the repeat", r.want("200", "POST", s+"/prompt", prompt, "Idempotency-Key", `"first"`).Raw, first.Raw)
	r.want("422 key_reused", "POST", s+"/prompt", object{"text": "another"}, "Idempotency-Key", "first")
	fake.Equal(t, "requests to the model", len(r.Model.Requests()), 2)
	for range 2 {
		r.want("200", "POST", s+"/prompt", object{"text": "/undo"}, "Idempotency-Key", "undo")
	}
	fake.Equal(t, "turns after one undo", r.want("200", "GET", s, nil).Turns, 1)
}

func TestACommandThatAKillCutIsNotCalledDone(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	fake.Equal(
		t,
		"the stop reason",
		r.want("200", "POST", s+"/prompt", object{"text": "/status"}, "Idempotency-Key", "k").StopReason,
		"done",
	)
	journal := r.journal(s)
	r.must(
		os.Truncate(
			filepath.Join(r.State, "sessions", filepath.Base(s)+".jsonl"),
			int64(strings.LastIndex(journal, `{"seq":`)),
		),
	)
	r.restart()
	fake.Equal(
		t,
		"the repeat's",
		r.want("200", "POST", s+"/prompt", object{"text": "/status"}, "Idempotency-Key", "k").StopReason,
		"interrupted",
	)
}

func TestACommandThatWaitsCanBeWatchedAndStopped(t *testing.T) {
	for _, stop := range []string{"cancel", "kill", "never"} {
		t.Run(stop, func(t *testing.T) {
			r := newRig(t).start()
			s := r.session(nil)
			r.play(s, fake.Say(strings.Repeat("at length ", 500)))
			begun := make(chan struct{})
			summary, letGo := held("in ", "short")
			r.Model.Aside(func(reply *fake.Reply) {
				close(begun)
				summary(reply)
			})
			compact := object{"text": "/compact"}
			first := make(chan string, 1)
			go func() {
				req, _ := r.request("POST", s+"/prompt", compact, "Idempotency-Key", "k")
				var body []byte
				if resp, err := r.client.Do(req); err == nil {
					body, _ = io.ReadAll(resp.Body)
					resp.Body.Close()
				}
				first <- string(body)
			}()
			<-begun
			r.follow(s, 0).until("Summarising")
			want := "interrupted"
			switch stop {
			case "cancel":
				r.want("204", "POST", s+"/cancel", nil)
				fake.Has(t, <-first, `"stop_reason":"interrupted"`)
			case "kill":
				r.restart()
			default:
				letGo()
				want = "done"
				fake.Has(t, <-first, `"stop_reason":"done"`)
			}
			again := r.want("200", "POST", s+"/prompt", compact, "Idempotency-Key", "k")
			fake.Equal(t, "the repeat", fmt.Sprint(again.StopReason, " ", again.Replayed), want+" true")
		})
	}
}

func TestAnUndoThatAKillCutIsNotCalledDone(t *testing.T) {
	r := newRig(t).start()
	s := r.session(object{"mode": "auto-edit"})
	r.play(s, write("a.txt", "new"))
	undo := object{"text": "/undo"}
	fake.Equal(t, "the stop reason", r.want("200", "POST", s+"/prompt", undo, "Idempotency-Key", "k").StopReason, "done")
	kept, _, _ := strings.Cut(r.journal(s), `"type":"rewound"`)
	r.must(
		os.Truncate(
			filepath.Join(r.State, "sessions", filepath.Base(s)+".jsonl"),
			int64(strings.LastIndex(kept, `{"seq":`)),
		),
	)
	r.restart()
	again := r.want("200", "POST", s+"/prompt", undo, "Idempotency-Key", "k")
	fake.Equal(t, "the repeat's", again.StopReason, "interrupted")
	fake.Has(t, again.Text, "Send /undo to finish it")
}

func TestEventsResumeAcrossAKill(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	step, letGo := held("before", "after")
	prompt := object{"text": r.Model.Script(step), "wait": false}
	r.want("202", "POST", s+"/prompt", prompt, "Idempotency-Key", "k")
	first := r.follow(s, 0)
	first.until(`"before"`)

	r.restart()
	delete(prompt, "wait")
	again := r.want("200", "POST", s+"/prompt", prompt, "Idempotency-Key", "k")
	fake.Equal(
		t,
		"the repeat",
		fmt.Sprint(again.StopReason, " ", again.Text, " ", again.Replayed),
		"interrupted before true",
	)
	second := r.follow(s, first.last)
	fake.Has(t, second.until(ended), "interrupted")
	letGo()
	fake.Equal(t, "continued", r.want("200", "POST", s+"/prompt", object{"text": "/continue"}).StopReason, "done")
	second.until(ended)
	whole := r.follow(s, 0)
	whole.until(`"type":"end","data":{"reason":"done"`)
	fake.Equal(t, "the events", strings.Join(append(first.seen, second.seen...), ""), strings.Join(whole.seen, ""))
	fake.Equal(t, "prompts", r.prompts(s), 1)
}

func TestEventsThatCannotBeReadBreakTheStreamAndAreNotSkipped(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	for range 3 { // enough for the first records to leave memory
		r.play(s, fake.Say(strings.Repeat("some words ", 4000)))
	}
	journal := filepath.Join(r.State, "sessions", filepath.Base(s)+".jsonl")
	whole, err := os.ReadFile(journal)
	r.must(err)
	r.must(os.WriteFile(journal, []byte(strings.Replace(string(whole), "some words", "SOME WORDS", 1)), 0o600))

	req, _ := r.request("GET", s+"/events?follow=false", nil)
	resp, err := r.client.Do(req)
	r.must(err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	fake.Equal(t, "how the stream ends", err, io.ErrUnexpectedEOF)
	fake.Has(t, string(got), "is no longer in its place")
	fake.Lacks(t, string(got), "id: ")
}

func TestADroppedClientDoesNotEndItsTurnButACancelDoes(t *testing.T) {
	r := newRig(t).start("--max-idle", "0")
	s := r.session(nil)
	step, letGo := held("begun", "finished")
	req, _ := r.request("POST", s+"/prompt", object{"text": r.Model.Script(step)})
	ctx, drop := context.WithCancel(t.Context())
	var client sync.WaitGroup
	client.Go(func() { _, _ = r.client.Do(req.WithContext(ctx)) }) //nolint:bodyclose // it gets none
	events := r.follow(s, 0)
	events.until(`"begun"`)
	drop()
	client.Wait()
	events.body.Close()
	fake.Equal(t, "the state", r.want("200", "GET", s, nil).State, "running")
	letGo()
	fake.Has(t, r.follow(s, events.last).until(ended), "done")

	r.begin(s, fake.Stall("for ever"))
	r.want("204", "POST", s+"/cancel", nil)
	fake.Equal(t, "the state", r.want("200", "GET", s, nil).State, "cancelled")
}

func TestASlowReaderHoldsUpNobodyAndLosesNothing(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	slow := r.follow(s, 0)
	// More than the sockets between the two can hold.
	const pieces, size = 96, 128 << 10
	out := r.play(s, func(reply *fake.Reply) {
		for range pieces {
			reply.Delta(fake.Args{"reasoning_content": strings.Repeat("~", size)})
		}
		fake.Say("at last")(reply)
	})
	fake.Equal(t, "the text", out.Text, "at last")
	slow.until(ended)
	fake.Equal(t, "what was thought", strings.Count(strings.Join(slow.seen, ""), "~"), pieces*size)
}

func TestTurnsPastTheLimitAreRefusedAndNotRecorded(t *testing.T) {
	r := newRig(t).start("--max-turns", "1")
	first, second := r.session(nil), r.session(nil)
	prompt := object{"text": r.Model.Script(fake.Stall("busy")), "wait": false}
	r.want("202", "POST", first+"/prompt", prompt, "Idempotency-Key", "k")
	fake.Equal(
		t,
		"Retry-After",
		r.want("429 too_many", "POST", second+"/prompt", prompt, "Idempotency-Key", "k").Header.Get("Retry-After"),
		"1",
	)
	fake.Equal(t, "prompts", r.prompts(second), 0)
	r.want("202", "POST", first+"/prompt", prompt, "Idempotency-Key", "k")
	r.want("204", "POST", first+"/cancel", nil)
	for range 3 {
		r.play(second)
	}
}

func TestASessionIsSharedWithTheTerminal(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	r.play(s)
	fake.Equal(
		t,
		"the exit code",
		r.Run("", "run", "--resume", filepath.Base(s), r.Model.Script(fake.Say("from the terminal"))).Code,
		0,
	)
	r.follow(s, 0).until("from the terminal")

	other := *r
	other.start().begin(s, fake.Stall("elsewhere"))
	r.want("409 busy", "POST", s+"/prompt", object{"text": "hello"})
	r.want("409 busy", "DELETE", s, nil)
	events := r.follow(s, 0)
	events.until("elsewhere")
	r.want("204", "POST", s+"/cancel", nil)
	events.until(`"reason":"cancelled"`)

	asked := other.only(other.play(s, fake.Call("write_file", object{"path": "a", "content": "1"}), fake.Say("written")))
	fake.Equal(t, "what the other server's turn said", r.choose("200", s, asked, "approve").Text, "written")
	other.choose("409 no_question", s, asked, "reject")
	fake.Equal(t, "the file", r.Read("a"), "1")
}

func TestTheChoiceAutoOnlyApprovesWhereItWasNotOffered(t *testing.T) {
	r := newRig(t).start()
	s := r.session(nil)
	q := r.only(r.play(s, write("a.txt", "one\n")))
	r.choose("200", s, q, "auto")
	fake.Equal(t, "a.txt", r.Read("a.txt"), "one\n")
	fake.Has(t, r.want("200", "GET", s, nil).Raw, `"mode":"ask"`)
}
