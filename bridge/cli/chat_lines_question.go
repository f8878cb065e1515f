package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/transcript"
)

// ask puts a question, and reports false if the user left or stopped the turn instead.
func (c *lineChat) ask(ctx context.Context, call *transcript.Call) bool {
	if early := c.typedAhead(); len(early) > 0 { // they cannot be the answer to a question that was not yet shown
		c.line("Not sent, since it was typed before this question: " + strings.Join(early, " "))
	}
	seq := call.Seq
	open, stop := c.while(ctx, func() bool { return c.session.Asking(seq) })
	defer stop()
	line, ok := c.input(open, c.present(call))
	if !ok && ctx.Err() == nil && !c.session.Asking(seq) {
		c.line("The question needs no answer from here any more.")
		return true
	}
	c.left = line == "/exit"
	if c.left || !ok {
		if !c.window.keepsTurn() {
			c.session.Send(core.Cancel{Here: true, Question: seq})
		}
		return false
	}
	choice, words := display.ParseAnswer(line, call.Judged)
	c.report(c.session.Send(core.Answer{Question: seq, Choice: choice, Text: words}))
	return true
}

// present prints a question, and returns the prompt for its answer.
func (c *lineChat) present(call *transcript.Call) string {
	j, kind := call.Judged, transcript.KindOf(call.Judged)
	if kind == transcript.Permission || kind == transcript.Unsure {
		c.preview(call)
	}
	question := display.QuestionOf(j)
	for _, reason := range question.Reasons {
		c.line(reason)
	}
	if j.Action.Question != nil {
		c.line(j.Action.Question.Text)
	}
	for i, choice := range question.Choices {
		c.line(fmt.Sprintf("  %d. %s", i+1, choice))
	}
	keys := question.Keys(func(key string) string { return key })
	if keys == "" {
		return question.Prompt + " "
	}
	return question.Prompt + " " + keys + ": "
}

// preview shows what a call would do, where its title does not say it all.
func (c *lineChat) preview(call *transcript.Call) {
	if detail := display.Detail(call); detail != "" {
		c.line(detail)
	}
	for _, d := range display.Diffs(c.session, call.Judged.Action) {
		if len(call.Judged.Action.Changes) > 1 { // the title does not say which is which
			c.line(display.Short(d.Path, c.transcript.Workspace))
		}
		unified := string(diff.Diff("a", []byte(d.Old), "b", []byte(d.New)))
		c.write(unified[max(strings.Index(unified, "@@"), 0):])
	}
}
