package core

import (
	"context"
	"iter"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/command"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/transcript"
)

// Session is an open journal with its driver. It is safe for concurrent use.
type Session struct {
	journal  *journal.Journal
	driver   *driver.Driver
	commands command.Session
}

// ID names the session.
func (s *Session) ID() string { return s.journal.ID }

// Send is the one way in. It returns at once, and inputs are taken in the order in which they were sent.
func (s *Session) Send(in Input) *Job { return s.driver.Send(in) }

// Subscribe is the one way out. It yields the records after a Seq: first those that are there, and then the
// rest as they come. It ends when ctx does or the session is closed, having yielded all that was written by then.
// A slow subscriber loses nothing and holds up nobody. Package transcript says what the records mean.
func (s *Session) Subscribe(ctx context.Context, after int) iter.Seq[[]event.Record] {
	return s.driver.Subscribe(ctx, after)
}

// Seq is that of the last record.
func (s *Session) Seq() int { return s.driver.Seq() }

// Between yields the records after one Seq and through another, of those that there are. Old ones are read from the
// journal. If that fails, a notice with Gap set stands for them. The caller must not change them.
func (s *Session) Between(after, through int) iter.Seq[event.Record] {
	return s.driver.Between(after, through)
}

// Records returns the session so far, all at once. Unless there is a gap, the one with Seq n is at index n-1.
func (s *Session) Records() []event.Record { return slices.Collect(s.Between(0, s.Seq())) }

// LastTurn reads only from the last prompt on. It knows that turn's calls and questions, and nothing before it.
func (s *Session) LastTurn() *transcript.Transcript {
	return transcript.LastTurn(s.driver.FromTurnOf(s.Seq()))
}

// TurnsBefore counts the turns that stand before the last few, and gives the Seq before the first prompt of those few.
func (s *Session) TurnsBefore(last int) (turns, seq int) {
	s.driver.Read(func(state *machine.State) {
		turns = max(len(state.Turns)-last, 0)
		if turns < len(state.Turns) {
			seq = state.Turns[turns].Seq - 1
		}
	})
	return turns, seq
}

// OutcomeOf says what has followed from the input in the record seq.
func (s *Session) OutcomeOf(seq int) transcript.Outcome {
	return transcript.OutcomeOf(s.driver.FromTurnOf(seq), seq)
}

// Status is where the session stands, as of its last record.
func (s *Session) Status() (status Status) {
	s.driver.Read(func(state *machine.State) { status = state.Status() })
	return status
}

// Asking reports whether the question in the record seq still waits for its answer.
func (s *Session) Asking(seq int) (open bool) {
	s.driver.Read(func(state *machine.State) { open = state.Waits(seq) })
	return open && s.Running()
}

// Running reports whether a turn or a slash command is under way, here or in another process.
func (s *Session) Running() bool { return s.driver.Running() }

// Elsewhere returns an error that wraps ErrBusy, and names the process, if another one is running the session.
func (s *Session) Elsewhere() error { return s.driver.Elsewhere() }

// Commands lists the session's slash commands as they are now, with its skills and its servers' prompts.
func (s *Session) Commands() []Command {
	env, _ := s.commands.Env() // the next prompt reports a failure
	return command.List(s.commands.Commands(env)...)
}

// AwaitServers returns once each MCP server has answered or failed, so that Commands has their prompts, or ctx ends.
func (s *Session) AwaitServers(ctx context.Context) {
	if servers := s.commands.Servers(); servers != nil {
		servers.Await(ctx)
	}
}

// Commands lists the slash commands that every session has.
func Commands() []Command { return command.List() }

// Blob returns an image or a file's snapshot by the name that a record gives it.
func (s *Session) Blob(name string) ([]byte, error) { return s.journal.Get(name) }

// Close stops a turn of this process so that it can be continued, ends all that the session started, and waits for that.
func (s *Session) Close() { s.driver.Close() }

// The methods below are short for the usual uses of Send.

// Prompt sends a Message that interrupts whatever this process is running.
func (s *Session) Prompt(parts ...Part) *Job { return s.Send(Message{Parts: parts}) }

// Answer replies to the question in the record seq, if that is still open.
func (s *Session) Answer(seq int, choice event.Choice, words string) {
	s.Send(Answer{Question: seq, Choice: choice, Text: words})
}

// Cancel stops what is running, so that it can be continued.
func (s *Session) Cancel() { s.Send(Cancel{}) }

// Set sends a Change.
func (s *Session) Set(change func(*event.Settings)) *Job { return s.Send(Change(change)) }
