package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/bom"
)

// lineChat is the chat for a pipe or a dumb terminal: a prompt, its turn, and the
// next prompt. Answers to questions are read from the same lines.
type lineChat struct {
	screen
	session *core.Session
	app     *assemble.App
	window  *window
	life    context.Context // ends when the window must close
	typed   bool            // the input is a terminal, which echoes it
	lines   chan string
	readErr error // set before lines is closed
	left    bool
	first   string // the command line's prompt, until it is taken

	own bool // the record being drawn comes from the line that was just typed
}

func (c *lineChat) read(in io.Reader) {
	defer close(c.lines)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxInput)
	for lines.Scan() {
		line := bom.Trim(lines.Text())
		// It is taken here so that it works during a turn, and so that no read is left to take the shell's next line.
		if strings.TrimSpace(line) == "/detach" {
			c.window.detach()
			return
		}
		c.lines <- line
	}
	c.readErr = lines.Err()
	if errors.Is(c.readErr, bufio.ErrTooLong) {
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
		c.midLine = false
		line = strings.Join(append([]string{line}, c.typedAhead()...), "\n") // a paste is one message
	} else {
		c.write(line + "\n")
	}
	return strings.TrimSpace(line), ok
}

// typedAhead takes the lines that a terminal already holds. A pipe's are meant as answers.
func (c *lineChat) typedAhead() (lines []string) {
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

func runLines(w *window, session *core.Session, app *assemble.App, first string, in io.Reader, out io.Writer) error {
	c := &lineChat{
		screen: screen{out: out}, session: session, app: app, window: w, life: w.open,
		lines: make(chan string), typed: isTerminal(os.Stdin), first: strings.TrimSpace(first),
	}
	go c.read(in)
	c.line(greeting(session))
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
	c.watch(ctx)
	if c.left || ctx.Err() != nil {
		return
	}
	drawn := c.transcript.Seq
	idle, stopWaiting := c.while(ctx, func() bool { return c.session.Seq() == drawn })
	defer stopWaiting()
	byHand := c.typed && c.first == ""
	line, ok := c.nextPrompt(idle)
	switch name, _ := chat.CutCommand(line); {
	case !ok && idle.Err() != nil && ctx.Err() == nil: // another window has added something
	case !ok, name == "/exit":
		c.left = true
	case name == "/detach":
		c.line("Error: " + chat.DetachTakesNoWords)
	case name == "/help":
		for name, about := range chat.Commands(c.session) {
			c.line(fmt.Sprintf("%-10s %s", name, about))
		}
		c.line("Ctrl-C stops a turn, and Ctrl-D leaves.")
	case line != "":
		c.send(ctx, c.parts(line, byHand))
	}
}

func (c *lineChat) nextPrompt(ctx context.Context) (line string, ok bool) {
	if c.first == "" {
		return c.input(ctx, "\n> ")
	}
	line, c.first = c.first, ""
	c.line("\n> " + line)
	return line, true
}

// while returns a context that ends when a condition no longer holds. That is checked at each new record.
func (c *lineChat) while(ctx context.Context, holds func() bool) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	drawn := c.transcript.Seq
	go func() {
		defer stop()
		for range c.session.Subscribe(ctx, drawn) {
			if !holds() {
				return
			}
		}
	}()
	return ctx, stop
}

// watch draws the records that this chat did not cause, and follows a turn of another process to its end.
func (c *lineChat) watch(ctx context.Context) {
	c.own = false
	isOpen := func(q *transcript.Call) bool { return c.session.Asking(q.Seq) }
	for !c.left && c.life.Err() == nil {
		running := c.session.Running()
		for r := range c.session.Between(c.transcript.Seq, c.session.Seq()) {
			c.transcript.Add(r, c)
		}
		questions := c.transcript.Questions()
		next := slices.IndexFunc(questions, isOpen)
		switch {
		case !running && !c.session.Running():
			return
		case c.life.Err() != nil: // a window that closes leaves another process's turn alone
			return
		case ctx.Err() != nil:
			// If the turn cannot be stopped from here, Ctrl-C is the way out of the chat.
			c.left = !c.report(c.session.Send(core.Cancel{}))
			return
		case next >= 0:
			c.left = !c.ask(ctx, questions[next]) && ctx.Err() == nil
		default:
			for range c.session.Subscribe(ctx, c.transcript.Seq) {
				break
			}
		}
	}
}

// report says why an input was refused.
func (c *lineChat) report(job *core.Job) (taken bool) {
	_, err := job.Accepted()
	if errors.Is(err, core.ErrNoQuestion) {
		c.line(display.TooLate)
	} else if err != nil && c.window.process.Err() == nil {
		c.line("Error: " + err.Error())
	}
	return err == nil
}

// parts takes a "!command" only from a person, since it runs with no question.
func (c *lineChat) parts(line string, byHand bool) []core.Part {
	if part, ok := core.Shell(line); ok && byHand {
		return []core.Part{part}
	}
	return partsOf(line, c.transcript.Workspace, c.app.Settings.Home)
}

func (c *lineChat) send(ctx context.Context, parts []core.Part) {
	job := c.session.Prompt(parts...)
	defer context.AfterFunc(ctx, func() {
		if c.life.Err() == nil {
			c.session.Send(core.Cancel{Here: true})
		}
	})()
	for r, own := range until(c.window.detached, job.Records(c.transcript.Seq)) {
		c.own = own
		c.transcript.Add(r, c)
		if question := c.transcript.Asked(); question != nil && own && c.session.Asking(question.Seq) {
			c.ask(ctx, question)
		}
	}
	if c.window.keepsTurn() {
		c.report(job)
	} else if _, err := job.Wait(); err != nil {
		c.line("Error: " + err.Error())
	}
}

// until yields a job's records, but stops waiting for them when ctx ends.
func until(ctx context.Context, records iter.Seq2[event.Record, bool]) iter.Seq2[event.Record, bool] {
	type item struct {
		record event.Record
		own    bool
	}
	return func(yield func(event.Record, bool) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		items := make(chan item)
		go func() {
			defer stop()
			for r, own := range records {
				select {
				case items <- item{r, own}:
				case <-ctx.Done():
					return
				}
			}
		}()
		for {
			select {
			case next := <-items:
				if !yield(next.record, next.own) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
