package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/transcript"
)

// The messages, besides those of keys and questions.
type (
	progressed struct{ session *core.Session } // it has records that are not yet drawn
	accepted   struct {                        // or refused, if there is an error
		outgoing
		err error
	}
	finished  accepted            // a message that was accepted
	taken     struct{ err error } // an input that is no message
	printed   struct{}
	spun      struct{}
	signalled struct{}
	closed    struct{}
)

const spinEvery = 100 * time.Millisecond

type model struct {
	Config
	scrollback

	draft    editor
	history  history
	menu     menu
	picker   *picker // nil unless one is open
	burst    burst
	models   []string // for completion, once they are listed
	heldBack string   // the message that was last held back as a misspelt command
	hint     string   // takes the status line's place until the next key
	armed    string   // the last key, if a second press of it does more

	frame     *tea.View // the last that was drawn, while it still holds
	described described
	attention attention
	lender    lender

	outgoing []outgoing  // messages that the session has not yet taken
	working  int         // messages whose turn or command has yet to end
	running  bool        // the session is, whichever process runs it
	sent     []*core.Job // inputs that are no messages, until something waits for them
	began    time.Time
	question question

	stopping bool // the turn was told to stop
	printing bool
	spinning bool
	leaving  bool
	closed   bool
}

type outgoing struct {
	text  string
	job   *core.Job
	turns []*transcript.Turn // that stood when it was sent
}

func (m *model) busy() bool { return m.working > 0 || m.running }

// noteRunning keeps up with a turn that was begun in another window.
func (m *model) noteRunning() {
	running := m.session.Running()
	if running && !m.busy() {
		m.began = time.Now()
	}
	m.running = running
	m.stopping = m.stopping && m.busy()
}

func (m *model) unsent() (texts []string) {
	for _, o := range m.outgoing {
		texts = append(texts, o.text)
	}
	return texts
}

// Init does what the command line asks, before any key can come.
func (m *model) Init() tea.Cmd {
	var first tea.Cmd
	m.noteRunning()
	m.insert(m.Prompt)
	if m.Pick {
		m.pickSession()
	} else if !m.isShell() { // a script may have put the arguments together, so that waits for Enter
		first = m.submit()
	}
	return tea.Batch(first, m.follow())
}

// Update takes the message, and then starts whatever the new state owes.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if key, ok := msg.(tea.KeyPressMsg); ok && m.burst.isPaste && textOf(key) != "" {
		return m, m.receive(key) // a paste has thousands, and none changes what is owed or drawn
	}
	m.frame = nil
	m.noteRunning()
	cmd := m.handle(msg)
	return m, tea.Batch(cmd, m.awaitSent(), m.askNext(), m.ring(), m.describe(), m.spin(), m.print())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.style.Width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg, tea.PasteMsg:
		return m.receive(msg)
	case lull:
		return m.afterLull(msg)
	case tea.FocusMsg:
		m.attention.focused = true
		m.attention.done = false
	case tea.BlurMsg:
		m.attention.focused = false
	case progressed:
		if m.closed || msg.session != m.session { // one that was detached or left must not keep the chat printing
			return nil
		}
		m.catchUp()
		return m.follow()
	case accepted:
		m.catchUp()
		return m.accept(msg)
	case finished:
		m.catchUp()
		m.finish(msg.err)
		return m.afterCommand(msg.outgoing)
	case taken:
		m.showRefusal(msg.err)
	case quiet:
		m.afterQuiet(msg)
	case listed:
		m.models = msg
		m.suggest()
	case described:
		if msg.name == m.described.name {
			m.described = msg
		}
	case edited:
		return m.takeEdit(msg)
	case paged:
		m.afterPager(msg)
	case copied:
		m.showCopied(msg)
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

// follow waits for the session's next record. The records themselves are read
// from the session, all that are there at once, so that a fast stream costs few frames.
func (m *model) follow() tea.Cmd {
	session, drawn := m.session, m.transcript.Seq
	return func() tea.Msg {
		for range session.Subscribe(context.Background(), drawn) {
			return progressed{session}
		}
		return nil // the session is closed
	}
}

// send starts a turn, or steers the one that is running.
func (m *model) send(text string) tea.Cmd {
	return m.sendParts(text, m.Parts(text, m.transcript.Workspace))
}

func (m *model) sendParts(text string, parts []core.Part) tea.Cmd {
	if !m.busy() || m.stopping {
		m.began = time.Now()
		m.stopping = false
	}
	job := m.session.Send(core.Message{Parts: parts, IfBusy: core.Steer})
	sent := outgoing{text, job, slices.Clone(m.transcript.Turns)}
	m.outgoing = append(m.outgoing, sent)
	m.working++
	return func() tea.Msg {
		_, err := job.Accepted()
		return accepted{sent, err}
	}
}

func (m *model) accept(a accepted) tea.Cmd {
	m.outgoing = slices.DeleteFunc(m.outgoing, func(o outgoing) bool { return o.job == a.job })
	if a.err != nil {
		m.finish(nil)
		m.showError(a.err)
		return nil
	}
	return func() tea.Msg {
		_, err := a.job.Wait()
		return finished{a.outgoing, err}
	}
}

// finish tells of an error once, since all the messages of a turn end with the same.
func (m *model) finish(err error) {
	m.working--
	if !m.busy() {
		m.stopping = false
		m.flushLive() // a journal that has failed has no record of the end
		m.showError(err)
	}
}

// afterCommand does what only the window that sent a command does with its outcome.
func (m *model) afterCommand(sent outgoing) tea.Cmd {
	switch name, _ := CutCommand(sent.text); {
	case m.leaving:
	case name == "/rewind":
		m.redraft(sent)
	case name == "/diff" && m.tallDiff != nil:
		return m.page(m.tallDiff, 0)
	}
	return nil
}

// sendInput sends an input that is no message. If it is refused, the chat says why.
func (m *model) sendInput(in core.Input) { m.sent = append(m.sent, m.session.Send(in)) }

func (m *model) awaitSent() tea.Cmd {
	var waits []tea.Cmd
	for _, job := range m.sent {
		waits = append(waits, func() tea.Msg {
			_, err := job.Accepted()
			return taken{err}
		})
	}
	m.sent = nil
	return tea.Batch(waits...)
}

func (m *model) showError(err error) {
	if err != nil && !m.leaving {
		m.fail(err.Error())
	}
}

func (m *model) showRefusal(err error) {
	if errors.Is(err, core.ErrNoQuestion) {
		m.warn(display.TooLate)
	} else {
		m.showError(err)
	}
}

func (m *model) spin() tea.Cmd {
	if m.spinning || !m.busy() || m.question.open() {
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
	m.sendInput(core.Cancel{})
}

func (m *model) exit(string) tea.Cmd { return m.leave() }

func (m *model) detach(string) tea.Cmd {
	m.Detach()
	return m.leave()
}

func (m *model) leave() tea.Cmd {
	if m.leaving {
		return nil
	}
	m.leaving = true
	return func() tea.Msg {
		m.Close()
		return closed{}
	}
}
