package core

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

// spawnCall gives a sub-agent steps to play, with the marks that part them hidden from its parent.
func spawnCall(kind string, steps ...string) string {
	return strings.ReplaceAll(call("spawn_agent", "type", kind, "task", strings.Join(steps, ";")), ";", `\u003b`)
}

// through plays the rig, and lets a test see each request and change each reply.
type through struct {
	*rig
	see func(model.Request, *model.Chunk)
}

func (m through) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		for chunk, err := range m.rig.Stream(ctx, req) {
			m.see(req, &chunk)
			yield(chunk, err)
		}
	}
}

func (r *rig) watch(see func(model.Request, *model.Chunk)) {
	r.models = map[string]model.Model{"m": through{r, see}}
}

func isSub(req model.Request) bool { return strings.Contains(req.System, "You are a sub-agent") }

// afterEachRecord opens the finished session as a kill after each of its records would have left it.
func (r *rig) afterEachRecord(done *Session, check func(kept string, open func() *Session)) {
	done.Close()
	whole := r.journalOf(done.ID())
	for kept := ""; len(kept) < len(whole) && !r.Failed(); {
		kept = whole[:len(kept)+strings.IndexByte(whole[len(kept):], '\n')+1]
		if !strings.Contains(kept, `"type":"prompt"`) || strings.Contains(kept, `"type":"end"`) {
			continue
		}
		r.setJournal(done.ID(), kept)
		var s *Session
		check(kept, func() *Session { s = r.open(done.ID()); return s })
		r.replayEquals(s)
		s.Close()
	}
}

func TestASubAgentsWorkIsAskedAboutCountedAndUndone(t *testing.T) {
	r := newRig(t)
	r.watch(func(_ model.Request, c *model.Chunk) { c.Reply.Usage = event.Usage{Input: 10, Output: 1} })
	r.write("a", "1")
	s := r.start()
	_, asked := r.play(
		s,
		spawnCall("refactor", readCall("a"), editCall("a", "1", "2"), call("ask_user", "question", "?")),
		editCall("a", "2", "3"),
	)
	fake.Equal(t, "the questions", strings.Join(asked, "|"), "refactor: Edit `a`|refactor: Ask the user|Edit `a`")
	fake.Has(t, r.history(), "é\n\n[Its calls that may have changed something:\n- refactor: Edit `a`]")
	fake.Equal(t, "messages, of which none is the sub-agent's", len(r.last.Messages), 5)
	fake.Equal(t, "tokens over both conversations", s.Status().Spent.Input, 70)
	skimmed, err := r.Archive().Read(s.ID())
	r.must(err)
	fake.Equal(t, "tokens in a list", skimmed.Spent.Input, 70)
	r.replayEquals(s)

	copied, _, err := r.Archive().Import(strings.NewReader(r.export(s.ID())), r.work)
	r.must(err)
	forked, err := r.Archive().Fork(copied, 1)
	r.must(err)
	r.say(r.open(forked), "/undo")
	fake.Equal(t, "after /undo in a fork of a copy", r.tree(), "a=1")
}

func TestASubAgentHasNoMoreRightsThanItsParentAndNoChildren(t *testing.T) {
	for _, c := range []struct{ mode, kind, call, told string }{
		{"auto", "research", writeCall("a", "1"), `there is no tool "write_file"`},
		{"plan", "refactor", writeCall("a", "1"), "Denied"},
		{"auto", "refactor", effectCall("x"), `there is no tool "effect"`},
		{"auto", "research", spawnCall("refactor", writeCall("a", "1")), `there is no tool "spawn_agent"`},
		{"plan", "research", call("propose_plan", "plan", "p"), `there is no tool "propose_plan"`},
	} {
		r := newRig(t)
		var told string
		r.watch(func(req model.Request, _ *model.Chunk) {
			if isSub(req) {
				told = req.Messages[len(req.Messages)-1].Text
			}
		})
		s := r.start()
		s.Set(func(s *event.Settings) { s.Mode = permissions.Mode(c.mode) })
		r.play(s, spawnCall(c.kind, c.call))
		fake.Has(t, told, c.told)
		fake.Equal(t, "the files", r.tree()+fmt.Sprint(len(r.runs)), "0")
	}
}

func TestReadOnlySubAgentsRunSideBySide(t *testing.T) {
	r := newRig(t)
	var both sync.WaitGroup
	both.Add(2)
	r.watch(func(req model.Request, c *model.Chunk) {
		if isSub(req) && len(req.Messages) == 1 {
			both.Done()
			both.Wait() // for ever, unless the other has begun
		} else if isSub(req) {
			c.Text = "found " + req.Messages[2].Text
		}
	})
	r.write("a", "apples")
	r.write("b", "beans")
	s := r.start()
	r.play(s, spawnCall("research", readCall("a"))+"&"+spawnCall("code-review", readCall("b")))
	fake.Has(t, r.last.Messages[2].Text, "found", "apples")
	fake.Has(t, r.last.Messages[3].Text, "found", "beans")
	r.replayEquals(s)
}

func TestASubAgentAtItsStepLimitReportsAndItsParentGoesOn(t *testing.T) {
	r := newRig(t)
	r.project.AgentSteps = 2
	r.play(
		r.start(),
		spawnCall("refactor", writeCall("a", "1"), writeCall("b", "1"), writeCall("c", "1")),
		writeCall("d", "1"),
	)
	fake.Has(t, r.history(), "Error: The sub-agent stopped before it was done (step_limit)")
	fake.Equal(t, "the files", r.tree(), "a=1 b=1 d=1")
}

func TestASubAgentGoesOnFromWhereverAKillLeftIt(t *testing.T) {
	r := newRig(t)
	r.write("a", "1")
	s := r.start()
	r.play(s, spawnCall("refactor", readCall("a"), editCall("a", "1", "12")))
	r.afterEachRecord(s, func(kept string, open func() *Session) {
		edited := strings.Contains(kept, `"start","data":{"call":3}`)
		r.write("a", map[bool]string{false: "1", true: "12"}[edited])
		s := open()
		_, asked := r.play(s, "/continue")
		fake.Equal(t, "the file", r.tree(), "a=12")
		fake.Equal(t, "asked again", len(asked) == 1, !edited)
		fake.Equal(t, "reads", strings.Count(r.journalOf(s.ID()), `{"call":2,"status"`), 1)
		r.say(s, "/undo")
		fake.Equal(t, "the file after /undo", r.tree(), "a=1")
	})
}

func TestANewPromptTellsOfWhatACancelledSubAgentDid(t *testing.T) {
	r := newRig(t)
	s := r.start()
	answered := false
	r.must(follow(s, s.Prompt(Part{Text: spawnCall("refactor", writeCall("a", "1"), writeCall("b", "1"))}), func(seq int) {
		if answered {
			s.Cancel()
		} else {
			answered = true
			s.Answer(seq, event.Approve, "")
		}
	}))
	r.play(s, "hello")
	fake.Has(t, r.history(), "stopped before it was done", "- refactor: Create `a`]")
	r.play(s, "/undo")
	r.play(s, "/undo")
	fake.Equal(t, "the files", r.tree(), "")
}

func TestReviewStartsItsSubAgentBeforeTheModelSpeaks(t *testing.T) {
	r := newRig(t)
	r.watch(func(req model.Request, c *model.Chunk) {
		if isSub(req) {
			c.Text = "Given: " + req.Messages[0].Text
		}
	})
	r.play(r.start(), "/review the locks")
	fake.Has(t, r.history(), "Given: Review the changes", "the locks")
}

func TestASubAgentsQuestionThatIsLeftForLaterEndsTheTurn(t *testing.T) {
	r := newRig(t)
	s := r.start()
	s.Set(func(s *event.Settings) { s.Mode = permissions.ModeAutoEdit })
	asks := func(kind, words string) string { return spawnCall(kind, call("ask_user", "question", words)) }
	var open []int
	r.must(
		follow(
			s,
			s.Prompt(
				Part{Text: asks("research", "Which?") + "&" + asks("code-review", "Whose?") + ";" + writeCall("a", "1")},
			),
			func(seq int) {
				open = append(open, seq)
				if len(open) == 2 {
					s.Answer(open[0], event.Later, "")
				}
			},
		),
	)
	fake.Equal(t, "the files", r.tree(), "")
	fake.Equal(t, "it can be continued", s.Status().CanContinue, false)
	r.replayEquals(s)
	r.play(s, "the first")
	fake.Has(t, r.history(), "stopped before it was done (a question for the user)")
	fake.Has(t, r.last.Messages[len(r.last.Messages)-2].Text, "research: Which?", "code-review: Whose?")
}

func TestASubAgentThatMayChangeFilesHearsASteer(t *testing.T) {
	for kind, heard := range map[string]bool{"refactor": true, "research": false} {
		r := newRig(t)
		s := r.start()
		told := ""
		r.watch(func(req model.Request, _ *model.Chunk) {
			if isSub(req) && len(req.Messages) == 1 {
				r.steer(s, "leave b alone")
			} else if isSub(req) {
				told = req.Messages[len(req.Messages)-1].Text
			}
		})
		r.play(s, spawnCall(kind, "list_dir{}"))
		fake.Equal(t, kind+" has heard it", told == "leave b alone", heard)
		fake.Has(t, r.history(), "\nleave b alone\n")
		r.replayEquals(s)
	}
}

func TestRepairKeepsWhatASubAgentDidAndRepeatsNoneOfIt(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.play(s, spawnCall("refactor", writeCall("a", "1"), "list_dir{}", writeCall("b", "1")))
	lines := slices.Collect(strings.Lines(r.journalOf(s.ID())))
	s.Close()
	for i, line := range lines {
		id := s.ID()
		r.write("a", "1")
		r.write("b", "1")
		r.setJournal(id, strings.Join(slices.Concat(lines[:i], []string{"damaged\n"}, lines[i+1:]), ""))
		_, err := r.Archive().Repair(id, r.work, event.Settings{Mode: "ask", Model: "m"})
		r.must(err)
		repaired := r.open(id)
		if r.say(repaired, "/undo"); !strings.Contains(line, `"changes"`) { // which only that line knew
			fake.Equal(t, "the files after /undo, without "+line, r.tree(), "")
		}
		repaired.Close()
	}
}

// narrow is the rig's model with a small window. Its summary is one word.
type narrow struct{ *rig }

func (narrow) Info(context.Context) model.Info { return model.Info{Window: 8000} }

func (m narrow) Stream(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	if len(req.Tools) > 0 {
		return m.rig.Stream(ctx, req)
	}
	return func(yield func(model.Chunk, error) bool) {
		yield(model.Chunk{Text: "Summary.", Reply: &model.Reply{}}, nil)
	}
}

func TestASubAgentMakesRoomInItsOwnConversation(t *testing.T) {
	r := newRig(t)
	r.models = map[string]model.Model{"m": narrow{r}}
	var reads []string
	for _, name := range []string{"a", "b", "c", "d"} {
		r.write(name, strings.Repeat("a line of "+name+"\n", 600))
		reads = append(reads, readCall(name))
	}
	s := r.start()
	r.play(s, spawnCall("research", reads...))
	fake.Has(t, r.journalOf(s.ID()), `{"agent":1,"type":"compacted"`)
	fake.Lacks(t, r.journalOf(s.ID()), `Z","type":"compacted"`)
	r.afterEachRecord(s, func(_ string, open func() *Session) {
		r.play(open(), "/continue")
		fake.Equal(t, "the parent's messages", len(r.last.Messages) <= 5, true)
	})
}
