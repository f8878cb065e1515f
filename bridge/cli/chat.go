package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

func chatCommand() *cobra.Command {
	var o opening
	cmd := &cobra.Command{
		Use: "chat", Short: "Talk to the agent in this folder", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			app, err := assemble.New(o.Flags, "tenon chat", false)
			if err != nil {
				return err
			}
			session, done, err := o.open(cmd.Context(), app)
			if err != nil {
				return err
			}
			defer done()
			defer context.AfterFunc(cmd.Context(), session.Close)()
			c := &chat{
				screen: screen{out: cmd.OutOrStdout()}, session: session, life: cmd.Context(),
				lines: make(chan string), typed: term.IsTerminal(int(os.Stdin.Fd())),
			}
			go c.read(cmd.InOrStdin())
			return c.run()
		},
	}
	o.declare(cmd)
	return cmd
}

// chat is a prompt, its turn, and the next prompt. Answers to questions are read from the same lines.
type chat struct {
	screen
	session *core.Session
	life    context.Context
	typed   bool // the input is a terminal, which echoes it
	lines   chan string
	readErr error // set before lines is closed
	left    bool
	shown   int
	args    map[int]string // of the step's calls
}

func (c *chat) read(in io.Reader) {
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
func (c *chat) input(ctx context.Context, prompt string) (line string, ok bool) {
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

// waiting takes the lines that the terminal already holds.
func (c *chat) waiting() (lines []string) {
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

func (c *chat) run() error {
	status := c.session.Status()
	c.line(fmt.Sprintf("tenon in %s, with %s, in %s mode. /help lists the commands.", status.Workspace, status.Settings.Model, status.Settings.Mode))
	if status.Settings.Model == settings.Offline {
		c.line(`"offline" is no language model: it matches plain requests such as "read notes.txt". To add a model, run "tenon login".`)
	}
	for _, r := range c.session.Records() {
		c.record(c.life, r, false)
	}
	for !c.left && c.life.Err() == nil {
		c.next()
	}
	if c.session.Status().Title != "" {
		c.line("To come back: tenon chat --resume " + c.session.ID())
	}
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
func (c *chat) next() {
	ctx, stop := signal.NotifyContext(c.life, os.Interrupt)
	defer stop()
	line, ok := c.input(ctx, "\n> ")
	switch {
	case !ok || line == "/exit":
		c.left = true
	case line == "":
	case line == "/help":
		for _, command := range core.Commands() {
			c.line(fmt.Sprintf("/%-9s %s", command.Name, command.Description))
		}
		c.line("/exit      Leave; so does Ctrl-D. Ctrl-C stops a turn.")
	default:
		job := c.session.Prompt(partsOf(line, c.session.Status().Workspace)...)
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

func (c *chat) record(ctx context.Context, r event.Record, own bool) {
	c.shown = r.Seq
	c.show(r.Body)
	switch b := r.Body.(type) {
	case event.Prompt:
		if !own {
			var text strings.Builder
			for _, part := range b.Parts {
				if part.Source() != "" {
					part.Text = "@" + part.Source()
				}
				text.WriteString(part.Text)
			}
			c.line("\n> " + text.String())
		}
	case event.Command:
		if !own {
			c.line("\n> " + b.Text)
		}
	case event.Reply:
		c.args = map[int]string{}
		for _, call := range b.Calls {
			c.args[call.ID] = call.Args
		}
	case event.Judged:
		if own && c.session.Asking(r.Seq) {
			c.ask(ctx, r.Seq, b)
		}
	case event.End:
		if b.Reason == event.Failed {
			c.line("Error: " + b.Error)
		} else if b.Reason != event.Done {
			c.line("Stopped: " + stopped(b) + ". Send /continue to go on.")
		}
	}
}

func (c *chat) ask(ctx context.Context, seq int, j event.Judged) {
	if early := c.waiting(); len(early) > 0 { // they cannot be the answer to a question that was not yet shown
		c.line("Not sent, since it was typed before this question: " + strings.Join(early, " "))
	}
	prompt := "Answer: "
	if q := j.Action.Question; q != nil {
		c.line(q.Text)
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
	choice, words := meaning(line, j)
	c.session.Answer(seq, choice, words)
}

func meaning(line string, j event.Judged) (choice event.Choice, words string) {
	if q := j.Action.Question; q != nil && line != "" {
		if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(q.Choices) {
			line = q.Choices[n-1]
		}
		return event.Approve, line
	}
	switch strings.ToLower(line) {
	case "y", "yes":
		return event.Approve, ""
	case "a", "always":
		if j.Decision.Always != nil {
			return event.Always, ""
		}
		return event.Reject, ""
	case "n", "no":
		return event.Reject, ""
	}
	return event.Reject, line
}

// preview shows what a call would do, where its title does not say it all.
func (c *chat) preview(j event.Judged) {
	if j.Action.Command == "" && len(j.Action.Paths) == 0 && j.Action.Risk != permissions.Read {
		c.line(c.args[j.Call])
	}
	for _, change := range j.Action.Changes {
		before, beforeErr := c.session.Snapshot(change.Before)
		after, afterErr := c.session.Snapshot(change.After)
		if beforeErr == nil && afterErr == nil && j.Action.Kind != event.KindMove {
			unified := string(diff.Diff("a", []byte(before), "b", []byte(after)))
			c.write(unified[max(strings.Index(unified, "@@"), 0):])
		}
	}
}
