package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// The exit codes of "tenon run", besides 0, 1 for any other error, and 2 for a wrong command line.
const (
	exitDenied      = 3
	exitFailed      = 4
	exitLimit       = 5
	exitUnsure      = 6
	exitInterrupted = program.ExitInterrupted
)

// runReport follows the records of "tenon run", and says how it came out.
type runReport struct {
	screen              // all that leads up to the answer
	events    io.Writer // for --json
	session   string
	schema    string // that the answer must fit, if any
	end       transcript.End
	outcome   transcript.Outcome
	lastReply string // which is not the answer if more work follows
	writeErr  error
}

// add takes one of the run's own records.
func (p *runReport) add(r event.Record) {
	if p.events != nil {
		line := display.LineOf(r)
		line.Session = p.session
		p.writeErr = cmp.Or(p.writeErr, program.WriteJSON(p.events, line))
	}
	p.transcript.Add(r, p)
}

// The prompt is known, and the answer and the end are printed last.

func (*runReport) Message(transcript.Message) {}
func (*runReport) Text(event.Text)            {}

func (p *runReport) Ended(end transcript.End) { p.end = end }

func (p *runReport) Replied(reply transcript.Reply) {
	p.lastReply += reply.Text
	if reply.Calls > 0 {
		p.printLastReply()
	}
}

func (p *runReport) Note(n transcript.Note) {
	switch n.Kind {
	case transcript.Answer:
	case transcript.Nudge:
		p.printLastReply()
	default:
		p.screen.Note(n)
	}
}

func (p *runReport) printLastReply() {
	p.write(p.lastReply)
	p.endLine()
	p.lastReply = ""
}

// finish prints the answer or the outcome, and returns the exit. Err is why there was no turn, or why it broke off.
func (p *runReport) finish(stdout io.Writer, err error) error {
	p.endLine()
	exit := p.exit(err)
	if p.schema != "" {
		exit = p.holdToSchema(exit)
	}
	var writeErr error
	if text := p.outcome.Text; p.events != nil {
		outcome := struct {
			Exit    int          `json:"exit"`
			Reason  event.Reason `json:"reason,omitempty"`
			Text    string       `json:"text"`
			Error   string       `json:"error,omitempty"`
			Usage   event.Usage  `json:"usage"`
			Changed []string     `json:"changed,omitempty"`
		}{Exit: exit.Code, Text: text, Usage: p.outcome.Usage, Changed: p.outcome.Changed}
		if err == nil {
			outcome.Reason = p.outcome.Reason
		}
		if exit.Err != nil {
			outcome.Error = exit.Err.Error()
		}
		writeErr = program.WriteJSON(stdout, display.Line{Session: p.session, Type: "outcome", Data: outcome})
	} else if text != "" {
		_, writeErr = fmt.Fprintln(stdout, program.PrintableTo(stdout, strings.TrimSuffix(text, "\n")))
	}
	p.printChanged(p.end)
	if exit.Code != 0 {
		return exit
	}
	writeErr = cmp.Or(p.writeErr, writeErr)
	if writeErr != nil {
		return fmt.Errorf(`the answer cannot be printed: %w; "tenon sessions show %s" has it`, writeErr, p.session)
	}
	return nil
}

func (p *runReport) exit(err error) program.Exit {
	if exit, ok := errors.AsType[program.Exit](err); ok {
		return exit
	}
	stop := func(code int) program.Exit {
		why := display.Why(p.outcome.End)
		return program.Exit{Code: code, Err: fmt.Errorf("%s\nGo on with: tenon run --resume %s /continue", why, p.session)}
	}
	switch reason := p.outcome.Reason; {
	case err != nil:
		return program.Exit{Code: 1, Err: err}
	case p.outcome.Command && p.outcome.Error != "":
		return program.Exit{Code: 1, Err: errors.New(p.outcome.Error)}
	case p.outcome.Command && reason == event.Failed: // its answer says why
		return program.Exit{Code: 1}
	case p.outcome.Command && reason != event.Done:
		return program.Interrupted("the command was %s", reason)
	case reason == event.Failed:
		return stop(exitFailed)
	case reason == event.StepLimit, reason == event.OutputLimit, reason == event.Looping:
		return stop(exitLimit)
	case reason != event.Done:
		return stop(exitInterrupted)
	case p.outcome.Unsure:
		const unsure = "the model is not sure what you mean\nAnswer with: tenon run --resume %s ANSWER"
		return program.Exit{Code: exitUnsure, Err: fmt.Errorf(unsure, p.session)}
	case p.outcome.Denied:
		return program.Exit{Code: exitDenied}
	}
	return program.Exit{}
}
