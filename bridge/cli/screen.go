package cli

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// screen prints plain lines. With the methods of what embeds it, it is a transcript.View.
type screen struct {
	out        io.Writer
	midLine    bool
	transcript transcript.Transcript
}

func (s *screen) write(text string) {
	if text != "" {
		_, _ = io.WriteString(s.out, program.Printable(text)) // the journal has it, whatever becomes of the terminal
		s.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (s *screen) endLine() {
	if s.midLine {
		s.write("\n")
	}
}

func (s *screen) line(text string) {
	s.endLine()
	s.write(text + "\n")
}

func (s *screen) Note(n transcript.Note) {
	if n.ForUser() {
		s.line(n.Text)
	}
}

func (s *screen) Judged(c *transcript.Call) {
	a, kind := c.Judged.Action, transcript.KindOf(c.Judged)
	if a.Command != "" {
		s.line(display.ShellPrompt(a) + a.Command)
	} else if kind == transcript.Permission || kind == transcript.Unsure {
		s.line(strings.TrimSpace("• " + a.Title + "\n" + display.Checklist(a.Todos)))
	}
	if e := c.Judged.Entropy; e != nil {
		s.line("  " + display.EntropyBar(*e))
	}
}

func (s *screen) Requested(request *transcript.Call) {
	s.Judged(request)
	if denial := display.Denial(request); denial != "" {
		s.line("  " + denial)
	}
}

// Output leaves out a program's own colours, which would be shown as escapes. A line that it redraws starts anew.
func (s *screen) Output(_ *transcript.Call, text string) {
	text = strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n")
	for i, state := range strings.Split(text, "\r") {
		if i > 0 {
			s.endLine()
		}
		s.write(state)
	}
}

func (s *screen) Settled(c *transcript.Call) {
	s.printResult(c)
	for _, line := range display.ObservedOf(c, s.transcript.Workspace).PlainLines() {
		s.line("  " + line)
	}
}

func (s *screen) printChanged(end transcript.End) {
	if line := display.Changed(end); line != "" {
		s.line(line)
	}
}

func (s *screen) printResult(c *transcript.Call) {
	switch r := c.Result; r.Status {
	case event.OK, event.NotRun, event.Rejected:
	case event.DryRun:
		s.line("  " + strings.ReplaceAll(r.Text, "\n", "\n  "))
	case event.Unknown:
		s.line("  " + display.Unsettled)
	default:
		why := display.Gist(display.ResultText(c, *r))
		if r.Exit != nil {
			why = r.Text[strings.LastIndexByte(r.Text, '\n')+1:]
		}
		s.line("  " + why)
	}
}

// Plain lines show none of these.

func (*screen) Answered(*transcript.Call) {}
func (*screen) Started(*transcript.Call)  {}
func (*screen) Changed(transcript.Aspect) {}
