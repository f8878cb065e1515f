package cli

import (
	"io"
	"strings"

	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/event"
)

// screen prints records as plain lines.
type screen struct {
	out     io.Writer
	midLine bool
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

func (s *screen) show(body event.Body) {
	switch b := body.(type) {
	case event.Text:
		if !b.Thought {
			s.write(b.Text)
		}
	case event.Notice:
		s.line(b.Text)
	case event.Retry:
		s.line(b.Text)
	case event.Compacted:
		s.line(b.Words())
	case event.Judged:
		if b.Action.Command != "" {
			s.line(chat.Prompt(b.Action) + b.Action.Command)
		} else if b.Action.Question == nil || b.Doubt != nil {
			s.line(strings.TrimSpace("• " + b.Action.Title + "\n" + chat.Checklist(b.Action.Todos)))
		}
		if b.Doubt != nil {
			s.line("  " + b.Doubt.Bar())
		}
	case event.Output:
		s.write(b.Text)
	case event.Result:
		switch b.Status {
		case event.OK, event.NotRun, event.Rejected:
		case event.DryRun:
			s.line("  " + strings.ReplaceAll(b.Text, "\n", "\n  "))
		case event.Unknown:
			s.line("  " + display.Unsettled)
		default:
			why := chat.Gist(b.Text)
			if b.Exit != nil {
				why = b.Text[strings.LastIndexByte(b.Text, '\n')+1:]
			}
			s.line("  " + why)
		}
	case event.Reply:
		s.endLine()
	}
}
