// Package driver moves one session's machine. Its one goroutine takes an input, appends the records that the
// machine decides on, applies and publishes them, and starts the effects that are then owed. What an effect
// finds comes back as another input.
//
// A driver that runs a turn waits for nothing but its journal, and for effects that it has told to stop. One whose
// session runs in another process watches that. It knows no model, tool or setting: those are behind Effects.
package driver

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/peer"
	"github.com/tenon/tenon/permissions"
)

// Driver is an open journal with its state. Its exported methods are safe for concurrent use.
type Driver struct {
	journal *journal.Journal
	effects Effects
	admit   func(*Job) error
	shared  bool
	peers   *peer.Group[note]
	log     *slog.Logger

	wake   chan struct{}
	exited chan struct{}

	mu        sync.Mutex
	state     machine.State // only the driver's goroutine changes it, so that one reads it without mu
	landmarks landmarks     // likewise
	grown     chan struct{} // closed and replaced when there are more records
	requests  []func()      // the users' inputs, in order
	reports   []report      // the effects' inputs, in order
	paused    bool          // the last request is not through yet, so the next must wait
	closed    bool
	heard     []func() // news from peers and from background commands, in order
	behind    bool     // the journal may have records from another process
	stalled   bool     // the state has work open that nobody is doing, because the journal has failed

	// The rest belongs to the driver's goroutine. None of it matters after a crash.
	started  bool // Load is over; the records that it read stay in memory until a turn ends, for front ends to draw
	running  map[effectKey]*Task
	jobs     []*Job          // done when the turn or the command in the foreground is
	beside   *Job            // of a slash command that runs beside a turn
	deferred []request       // to be taken again when what they wait for has ended
	retry    bool            // it has, and they have yet to be taken
	held     []heldAnswer    // to questions that a continued turn has yet to ask again
	unsaved  []machine.Input // results that a failed write kept out of the journal

	news          []event.Background // that waits for the lock
	ownBackground map[string]bool    // the IDs of the background commands that this process has started

	queueMoves bool     // the first prompt of the state's queue starts when the session is idle
	waiters    []waiter // for the prompts of that queue

	forwarded     []forwarded // to another process, in order
	lastForwarded int
	poll          *time.Timer
	knownMode     permissions.Mode // as of the last time that the user opened the session, or acted on it, from here
}

// New returns a driver that has not started. Admit, if not nil, may refuse a job that is about to start a turn.
// One that is shared joins the session's other processes, and lets them join it.
func New(j *journal.Journal, admit func(*Job) error, shared bool, log *slog.Logger) *Driver {
	d := &Driver{
		journal: j, admit: admit, shared: shared, log: log, running: map[effectKey]*Task{},
		ownBackground: map[string]bool{}, landmarks: landmarks{receipts: map[string]keyedMessage{}},
		wake: make(chan struct{}, 1), exited: make(chan struct{}), grown: make(chan struct{}),
	}
	d.peers = peer.NewGroup(peer.Handler[note]{Changed: d.markBehind, Received: d.received, Left: d.left})
	return d
}

// Start starts a new session, whose journal holds just these records.
func (d *Driver) Start(effects Effects, records []event.Record) error {
	d.effects = effects
	if err := d.publish(records); err != nil {
		return err
	}
	d.joinPeers()
	go d.run()
	return nil
}

// Load starts a stored session. What a crash left open is settled and ended, and nothing is run.
// If another process is running it, a driver that is shared watches that, and any other fails.
func (d *Driver) Load(effects Effects) error {
	d.effects = effects
	d.joinPeers() // before reading, so that no later record goes untold
	_, err := d.findOwner()
	if err == nil && !d.shared {
		err = d.Elsewhere()
	}
	if err != nil {
		d.leavePeers()
		return err
	}
	d.knownMode = d.state.Settings.Mode
	d.recordNews()
	d.unlock()
	go d.run()
	return nil
}

// Close takes the inputs that came before it, stops what is running so that it can be continued, and waits for that.
func (d *Driver) Close() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.wakeUp()
	<-d.exited
}

var (
	interrupted = event.End{Reason: event.Interrupted}
	cancelled   = event.End{Reason: event.Cancelled}
)

// run is the driver's goroutine.
func (d *Driver) run() {
	defer close(d.exited)
	d.started = true
	for take := d.next(); take != nil; take = d.next() {
		take()
		d.proceed()
	}
	for _, r := range d.deferred {
		r.job.finish(ErrClosed)
	}
	d.deferred = nil
	d.halt(interrupted)
	d.news = append(d.news, d.endsOf(true, "the session was closed")...)
	d.proceed()
	d.leavePeers()
	d.effects.Close()
}

// next waits for something to take, and returns nil once the session is closed.
// A request goes before a report, so that no flood of output delays a cancel.
func (d *Driver) next() (take func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		switch {
		case len(d.requests) > 0 && !d.paused:
			take, d.requests = d.requests[0], d.requests[1:]
			return take
		case d.closed && !d.paused:
			return nil
		case len(d.heard) > 0:
			take, d.heard = d.heard[0], d.heard[1:]
			return take
		case d.behind:
			d.behind = false
			return d.lookOrLog
		case len(d.reports) > 0:
			var r report
			r, d.reports = joinDeltas(d.reports)
			return func() { d.takeReport(r) }
		}
		d.mu.Unlock()
		<-d.wake
		d.mu.Lock()
	}
}

func (d *Driver) wakeUp() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// commit is the only writer: decide, append, sync if need be, apply, publish.
// If it fails, all work has been stopped, and the jobs that were running have been told.
func (d *Driver) commit(in machine.Input) error {
	bodies := machine.Decide(&d.state, in)
	if len(bodies) == 0 {
		return nil
	}
	written := d.effects.Observe(&d.state, bodies)
	records, err := d.journal.Append(machine.MustSync(&d.state, bodies), bodies...)
	if err == nil {
		err = d.publish(records)
	}
	if err == nil && slices.ContainsFunc(bodies, isRewound) {
		err = d.restoreAfterRewind()
	}
	if err != nil {
		d.abandon(err, in)
		return fmt.Errorf("%w, then send this again", err)
	}
	written()
	d.noteEnds(bodies)
	if end, ok := bodies[len(bodies)-1].(event.End); ok && d.effects.HasHooksFor(end) {
		return d.commit(event.Hooking{})
	}
	return nil
}

func isRewound(body event.Body) bool {
	_, is := body.(event.Rewound)
	return is
}

// proceed follows each input. It starts the effects that are now owed, and finishes the jobs that are done.
func (d *Driver) proceed() {
	d.recordNews()
	d.deliverHeldAnswers()
	d.moveQueue()
	if !d.journal.Locked() { // then the state may be another process's to go on from
		d.finishJobs(nil)
		d.retryDeferred(true)
		return
	}
	d.startEffects()

	foreground := d.state.Running || d.state.Hooking || d.state.Command != nil && d.beside == nil
	// The lock goes first, so that whoever hears that a job is done finds the session free.
	if !d.state.Busy() && !d.isPaused() {
		d.unlock()
	}
	if d.beside != nil && d.state.Command == nil {
		d.beside.finish(nil)
		d.beside = nil
	}
	if !foreground {
		d.finishJobs(nil)
	}
	d.retryDeferred(!d.state.Busy())
}

// noteEnds tells the jobs how their turn or their command has ended, and notes what that means for the queue.
func (d *Driver) noteEnds(bodies []event.Body) {
	for _, body := range bodies {
		switch b := body.(type) {
		case event.End:
			setEnd(b, d.jobs...)
			d.queueMoves = d.queueMoves && b.Reason == event.Done
		case event.Continue:
			d.queueMoves = true
		case event.Prompt:
			if b.Queued != 0 {
				d.noteDequeued(b.Queued)
			}
		case event.CommandEnd:
			d.retry = true // a turn may follow, which a deferred message can steer
			if d.beside != nil {
				setEnd(event.End(b), d.beside)
			} else {
				setEnd(event.End(b), d.jobs...)
			}
		}
	}
}

func (d *Driver) finishJobs(err error) {
	for _, job := range d.jobs {
		job.finish(err)
	}
	d.jobs = nil
}

// publish applies records that this process has written, and shows them.
func (d *Driver) publish(records []event.Record) error {
	defer d.tellPeers()
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.announce()
	for _, r := range records {
		if err := d.apply(r); err != nil {
			return err
		}
		if settings, ok := r.Body.(event.Settings); ok {
			d.knownMode = settings.Mode
		}
	}
	return nil
}

// apply and announce need mu.
func (d *Driver) apply(r event.Record) error {
	if err := machine.Apply(&d.state, r); err != nil {
		return err
	}
	d.landmarks.add(r)
	if _, ended := r.Body.(event.End); ended && d.started {
		d.journal.Shed()
	}
	d.stalled = false
	return nil
}

func (d *Driver) announce() {
	close(d.grown)
	d.grown = make(chan struct{})
}

// Read calls f with the state. That holds up the driver, so f must do no I/O, and it must not keep the state.
func (d *Driver) Read(f func(*machine.State)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f(&d.state)
}
