package acp

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/stdio"
)

// announceAgain is when commands are announced a second time: Zed can lose an
// update that comes right behind the response that opened the session.
const announceAgain = 250 * time.Millisecond

// thread is the editor's window on a session.
type thread struct {
	*agent
	id      sdk.SessionId
	session *core.Session
	history iter.Seq[event.Record] // that the session had when it was opened
	life    context.Context        // ends when the session is closed
	end     context.CancelFunc

	// The requests that draw form a line, in which each waits for the one before it, and then has view
	// to itself. So updates and responses go out in the order of the records. The opening request is first.
	// What no request has caused, such as another process's turn, is drawn by watch, which gets in line too.
	view       view
	opened     chan struct{} // closed when the opening request has its response
	mu         sync.Mutex
	lastInLine chan struct{} // closed when that request has its response
	watched    chan struct{} // closed when watch has returned

	// change is the folders and the system prompt that this editor asked for, until the session has them. If that was
	// running elsewhere, they wait for a prompt, so that looking at a turn does not take its folders away. It is under mu.
	change core.Change

	offersTrust bool // something waited for trust when it was opened
	// The offer to put at the next prompt, and the one that /trust answers. They belong to whoever is first in line.
	unshownOffer, shownOffer *assemble.Offer

	prompts  sync.Map                               // the request IDs of those that are not done
	commands atomic.Pointer[[]sdk.AvailableCommand] // as last announced

	pickersMu sync.Mutex
	pickers   pickers // as the editor last heard of them
}

// newThread returns a thread that has no session yet, and the options with which the table gives it one.
func (a *agent) newThread(p openParams, project *settings.Project, system string) (*thread, sessions.Options) {
	go a.app.Toolbox.Missing(project) // this may ask the login shell, which the first prompt would otherwise wait for
	t := &thread{agent: a, opened: make(chan struct{}), watched: make(chan struct{})}
	t.change = func(s *event.Settings) {
		s.Dirs = p.AdditionalDirectories
		s.System = cmp.Or(system, s.System)
	}
	t.offersTrust = project.WaitsForTrust()
	t.lastInLine = t.opened
	t.view = view{thread: t, cards: map[int]*card{}}
	opts := sessions.Options{Workspace: p.Cwd, Servers: p.servers(), Window: t, Change: t.change, Join: true}
	if a.client.Fs.ReadTextFile || a.client.Fs.WriteTextFile {
		opts.Editor = files{t}
	}
	return t, opts
}

// Opened implements sessions.Window.
func (t *thread) Opened(session *core.Session) {
	t.session = session
	t.id = sdk.SessionId(session.ID())
	t.history = session.Between(0, session.Seq())
	if !sessions.Alters(t.change, session) {
		t.change = nil
	}
	t.life, t.end = context.WithCancel(t.agent.life)
}

// Closed implements sessions.Window. It waits until the last prompt has its response.
func (t *thread) Closed() {
	<-t.watched
	t.mu.Lock()
	last := t.lastInLine
	t.mu.Unlock()
	<-last
	t.end()
}

// begin answers the request that opened the thread, after a replay if that is a load.
func (t *thread) begin(r *stdio.Request) {
	if r.Method == sdk.AgentMethodSessionLoad {
		t.view.transcript.Replay(t.history, &t.view)
	} else {
		t.view.transcript.Replay(t.history, nil)
	}
	if r.Method == sdk.AgentMethodSessionResume && t.session.Running() {
		t.view.showOpen()
	}
	reopened := r.Method == sdk.AgentMethodSessionLoad || r.Method == sdk.AgentMethodSessionResume
	if reopened {
		t.offerContinue()
	}
	t.withPickers(func(now, _ pickers) {
		if reopened {
			r.Reply(sdk.LoadSessionResponse{Modes: now.modes(), ConfigOptions: now.options()}, nil)
		} else {
			r.Reply(sdk.NewSessionResponse{SessionId: t.id, Modes: now.modes(), ConfigOptions: now.options()}, nil)
		}
	})
	t.announce(true)
	t.offerTrust()
	t.view.goLive()
	go t.watch(t.view.transcript.Seq)
	close(t.opened)

	select {
	case <-time.After(announceAgain):
	case <-t.life.Done():
		return
	}
	t.announce(true)
	go t.announcePrompts()
	// The response had only the models that were known. This waits for the providers' lists.
	t.app.Models.Choices(t.life, t.session.Status().Settings.Model)
	if t.life.Err() == nil {
		t.withPickers(t.updatePickers)
	}
}

// getInLine returns a channel that is closed when it is the caller's turn to draw, and one for it to close after.
// The caller holds mu.
func (t *thread) getInLine() (turn <-chan struct{}, done chan<- struct{}) {
	before, own := t.lastInLine, make(chan struct{})
	t.lastInLine = own
	return before, own
}

// watch draws the records that no prompt of this editor has drawn, until the session is closed.
func (t *thread) watch(after int) {
	defer close(t.watched)
	for range t.session.Subscribe(context.Background(), after) {
		t.mu.Lock()
		through := t.session.Seq() // a prompt that is behind in the line is sent later, so none of these is its own
		turn, done := t.getInLine()
		t.mu.Unlock()
		<-turn
		for record := range t.session.Between(t.view.transcript.Seq, through) {
			t.view.show(record, false)
		}
		if t.lastTurn() != t.view.toldLastTurn {
			t.offerContinue()
		}
		close(done)
	}
}

func (t *thread) update(update sdk.SessionUpdate) { t.updateIn(t.id, update) }

// updateIn is update for the thread's session or one of its children.
func (t *thread) updateIn(id sdk.SessionId, update sdk.SessionUpdate) {
	t.conn.Notify(sdk.ClientMethodSessionUpdate, sdk.SessionNotification{SessionId: id, Update: update})
}

// thread finds the thread of a session that is open.
func (a *agent) thread(id sdk.SessionId) (*thread, error) {
	if t, ok := a.table.Window(string(id)).(*thread); ok {
		return t, nil
	}
	return nil, stdio.Errorf(notFound,
		"session %.80q is not open here; start one with session/new, or open it with session/load", id)
}
