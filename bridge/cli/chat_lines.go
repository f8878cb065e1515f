package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

// lineChat is the chat for a pipe or a dumb terminal: a prompt, its turn, and the
// next prompt. Answers to questions are read from the same lines.
type lineChat struct {
	screen
	session *core.Session
	app     *assemble.App
	life    context.Context
	typed   bool // the input is a terminal, which echoes it
	lines   chan string
	readErr error // set before lines is closed
	left    bool
	shown   int
	args    map[int]string // of the step's calls
}

func (c *lineChat) read(in io.Reader) {
	defer close(c.lines)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxInput)
	for lines.Scan() {
		c.lines <- strings.TrimPrefix(lines.Text(), "\ufeff")
	}
	if c.readErr = lines.Err(); errors.Is(c.readErr, bufio.ErrTooLong) {
		c.readErr = fmt.Errorf("a line of input is over %d MiB; put it in a file and name the file", maxInput>>20)
	}
}

// input asks for a line, and reports false at the end of the input or of ctx.
func (c *lineChat) input(ctx context.Context, prompt string) (line string, ok bool) {
	c.endLine()
	c.write(prompt)
	select {
	case line, ok = <-c.lines:
	case <-ctx.Done():
	}
	if ok && c.typed {
		c.midLine, line = false, strings.Join(append([]string{line}, c.waiting()...), "\n") // a paste is one message
	} else {
		c.write(line + "\n")
	}
	return strings.TrimSpace(line), ok
}

// waiting takes the lines that a terminal already holds. A pipe's are meant as answers.
func (c *lineChat) waiting() (lines []string) {
	for c.typed {
		select {
		case line, ok := <-c.lines:
			if !ok {
				return lines
			}
			lines = append(lines, line)
		case <-time.After(25 * time.Millisecond):
			return lines
		}
	}
	return nil
}

func runLines(life context.Context, session *core.Session, app *assemble.App, in io.Reader, out io.Writer) error {
	c := &lineChat{screen: screen{out: out}, session: session, app: app, life: life, args: map[int]string{}, lines: make(chan string), typed: isTerminal(os.Stdin)}
	go c.read(in)
	c.line(greeting(session.Status()))
	for _, r := range c.session.Records() {
		c.record(c.life, r, false)
	}
	for !c.left && c.life.Err() == nil {
		c.next()
	}
	c.endLine()
	select {
	case _, open := <-c.lines:
		if !open {
			return c.readErr
		}
	default:
	}
	return nil
}

// next takes one prompt. Ctrl-C ends the chat while it waits for that, and the turn after.
func (c *lineChat) next() {
	ctx, stop := signal.NotifyContext(c.life, os.Interrupt)
	defer stop()
	line, ok := c.input(ctx, "\n> ")
	switch {
	case !ok:
		c.left = true
	case line == "", c.command(ctx, line):
	default:
		job := c.session.Prompt(partsOf(line, c.session.Status().Workspace, c.app.Settings.Home)...)
		defer context.AfterFunc(ctx, func() {
			if c.life.Err() == nil {
				c.session.Cancel()
			}
		})()
		for r, own := range job.Records(c.shown) {
			c.record(ctx, r, own)
		}
		if _, err := job.Wait(); err != nil {
			c.line("Error: " + err.Error())
		}
	}
}

func (c *lineChat) record(ctx context.Context, r event.Record, own bool) {
	c.shown = r.Seq
	c.show(r.Body)
	for _, call := range event.Calls(r.Body) {
		c.args[call.ID] = call.Args
	}
	switch b := r.Body.(type) {
	case event.Prompt:
		if !own {
			c.line("\n> " + chat.Words(b.Parts, c.session.Status().Workspace))
		}
	case event.Command:
		if !own {
			c.line("\n> " + b.Text)
		}
	case event.Result:
		delete(c.args, b.Call)
	case event.Judged:
		if own && c.session.Asking(r.Seq) {
			c.ask(ctx, r.Seq, b)
		}
	case event.End:
		if b.Reason == event.Failed {
			c.line("Error: " + b.Error)
		} else if words := display.Stopped(b); words != "" {
			c.line(words)
		}
	}
}

func (c *lineChat) ask(ctx context.Context, seq int, j event.Judged) {
	if early := c.waiting(); len(early) > 0 { // they cannot be the answer to a question that was not yet shown
		c.line("Not sent, since it was typed before this question: " + strings.Join(early, " "))
	}
	prompt := "Answer: "
	if q := j.Action.Question; q != nil {
		if j.Doubt != nil {
			c.preview(j)
		}
		if c.line(q.Text); q.Plan != "" {
			prompt = "Carry it out in " + string(q.Plan) + " mode? [y, a for auto-edit, n, or say what to change] "
		}
		for i, choice := range q.Choices {
			c.line(fmt.Sprintf("  %d. %s", i+1, choice))
		}
	} else {
		c.preview(j)
		c.line("Asking because " + j.Decision.Reason + ".")
		if prompt = "Allow? [y, n, or say why not] "; j.Decision.Always != nil {
			prompt = "Allow? [y, a to always allow " + j.Decision.Subject() + " here, n, or say why not] "
		}
	}
	line, ok := c.input(ctx, prompt)
	if c.left = line == "/exit"; c.left || !ok {
		c.session.Dismiss(seq, nil)
		return
	}
	choice, words := chat.Meaning(line, j)
	c.session.Answer(seq, choice, words)
}

// preview shows what a call would do, where its title does not say it all.
func (c *lineChat) preview(j event.Judged) {
	if detail := chat.Detail(j.Action, c.args[j.Call]); detail != "" {
		c.line(detail)
	}
	for _, d := range display.Diffs(c.session, j.Action) {
		unified := string(diff.Diff("a", []byte(d.Old), "b", []byte(d.New)))
		c.write(unified[max(strings.Index(unified, "@@"), 0):])
	}
}
