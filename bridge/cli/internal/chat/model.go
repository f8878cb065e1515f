package chat

import (
	"cmp"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/core"
)

// The messages, besides those of keys and questions.
type (
	progressed struct{ job *core.Job } // it has records that are not yet shown
	finished   struct {
		job *core.Job
		err error
	}
	printed   struct{}
	spun      struct{}
	signalled struct{}
	closed    struct{}
)

const spinEvery = 100 * time.Millisecond

type model struct {
	Config
	transcript
	height int

	draft   editor
	history history
	menu    menu
	models  []string // for completion, once they are listed
	doubted string   // the message that was last held back as a misspelt command
	hint    string   // takes the status line's place until the next key

	turn     *core.Job // a turn or a slash command; nil when idle
	began    time.Time
	outgoing []string  // messages that the session has not yet taken
	steering *core.Job // of outgoing[0]
	over     *core.Job // a turn that was too far gone to steer
	question question

	stopping bool // the turn was told to stop
	warned   bool // the last key was Ctrl-C
	printing bool
	spinning bool
	leaving  bool
	closed   bool
}

func (m *model) Init() tea.Cmd { return nil }

// Update takes the message, and then starts whatever the new state owes.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.handle(msg)
	return m, tea.Batch(cmd, m.dispatch(), m.pose(), m.spin(), m.print())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.style.Width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg, tea.PasteMsg:
		return m.input(msg)
	case progressed:
		m.catchUp()
		return m.follow(msg.job)
	case finished:
		m.catchUp()
		m.finish(msg)
	case quiet:
		m.afterQuiet(msg)
	case listed:
		m.offer(msg)
	case logged:
		m.add(m.wrapped(m.style.Dim, strings.TrimSpace(m.Log.take())))
	case printed:
		m.printing = false
	case spun:
		m.spinning = false
	case signalled:
		return m.leave()
	case closed:
		m.catchUp()
		m.closed = true
	}
	return nil
}

// follow waits for a job's next record, or its end. The records themselves are read
// from the session, all that are there at once, so that a fast stream costs few frames.
func (m *model) follow(job *core.Job) tea.Cmd {
	shown := m.shown
	return func() tea.Msg {
		for range job.Records(shown) {
			return progressed{job}
		}
		_, err := job.Wait()
		return finished{job, err}
	}
}

func (m *model) finish(f finished) {
	switch f.job {
	case m.turn:
		m.turn, m.stopping = nil, false
		m.settle()
	case m.steering:
		if m.steering = nil; errors.Is(f.err, core.ErrNoTurn) {
			m.over = cmp.Or(m.turn, m.over)
			return
		}
		m.outgoing = m.outgoing[1:]
	}
	if f.err != nil && !m.leaving {
		m.fail(f.err.Error())
	}
}

// dispatch hands over the next message: as a prompt, or to the turn that is running.
// They go one at a time, so that they keep their order whichever way each goes.
func (m *model) dispatch() tea.Cmd {
	switch {
	case len(m.outgoing) == 0 || m.steering != nil || m.leaving:
	case m.turn == nil:
		m.turn, m.began = m.Session.Prompt(m.Parts(m.outgoing[0])...), time.Now()
		m.outgoing = m.outgoing[1:]
		return m.follow(m.turn)
	case m.turn != m.over && !m.stopping:
		m.steering = m.Session.Steer(m.Parts(m.outgoing[0])...)
		return m.follow(m.steering)
	}
	return nil
}

func (m *model) spin() tea.Cmd {
	if m.spinning || m.turn == nil || m.question.open() {
		return nil
	}
	m.spinning = true
	return after(spinEvery, spun{})
}

// print moves finished lines to the scrollback, and quits after the last. Commands
// run side by side, so only one print is out at a time. It must fit in the window
// above the live lines, or the renderer loses its place.
func (m *model) print() tea.Cmd {
	switch {
	case m.printing:
	case len(m.lines) > 0:
		m.printing = true
		text := strings.Join(m.take(max(m.height-m.liveHeight(), 1)), "\n")
		return tea.Sequence(tea.Println(cmp.Or(text, " ")), func() tea.Msg { return printed{} })
	case m.closed:
		return tea.Quit
	}
	return nil
}

func (m *model) stop() {
	m.stopping = true
	m.Session.Cancel()
}

func (m *model) leave() tea.Cmd {
	m.leaving = true
	return func() tea.Msg {
		m.Session.Close()
		return closed{}
	}
}
