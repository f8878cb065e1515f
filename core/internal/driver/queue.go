package driver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// The queue is in the journal, and whether it moves is not. It moves only in the process that saw the turn before it end
// as done, or in one that this hands it back to. So after a cancel, a failure or a kill it stands still, until /continue.

// maxQueued is how many prompts a session's queue holds.
const maxQueued = 100

// errLeftInQueue tells a watcher that the time of the queue has come, and that the owner starts no more turns.
var errLeftInQueue = errors.New("another process has left it in the queue")

// waiter is the job of a prompt in the queue.
type waiter struct {
	seq int // of the prompt's Queued record
	job *Job
}

// enqueue records a prompt for later. It is synced, as every Queued is.
func (m Message) enqueue(d *Driver, job *Job, intent Intent) error {
	if intent.Command != nil {
		return Invalid(errors.New("the prompt is refused: this command cannot be queued; " +
			"wait for the turn's end, or cancel it"))
	}
	if len(d.state.Queue) >= maxQueued {
		return fmt.Errorf("session %s is %w, and its queue is at the limit of %d prompts; wait until one has started",
			d.journal.ID, ErrBusy, maxQueued)
	}
	if err := d.commit(event.Queued{Prompt: intent.Prompt, Mode: intent.Mode, Receipt: m.receipt()}); err != nil {
		return err
	}
	if len(d.state.Queue) == 1 { // behind others, it moves when they do
		d.queueMoves = true
	}
	d.waiters = append(d.waiters, waiter{d.state.Seq, job})
	job.accept(Receipt{Seq: d.state.Seq})
	return nil
}

func (d *Driver) isQueued(seq int) bool {
	return slices.ContainsFunc(d.state.Queue, func(q machine.QueuedPrompt) bool { return q.Seq == seq })
}

// moveQueue starts the next prompt if its time has come. Nobody waits for a queue that stands still.
func (d *Driver) moveQueue() {
	if d.queueMoves && d.journal.Locked() && !d.state.Busy() {
		d.queueMoves = false // until a prompt has started
		d.startQueued()
	}
	if d.queueMoves && d.journal.Locked() {
		return
	}
	for _, w := range d.waiters {
		setEnd(interrupted, w.job)
		w.job.finish(nil)
	}
	d.waiters = nil
}

func (d *Driver) startQueued() {
	if len(d.state.Queue) == 0 {
		return
	}
	// The turn has a job of its own, since whoever queued it may be gone. That is admitted
	// before the last turn's are finished, so that the session is never taken for idle.
	job := newJob(d)
	if err := d.admitted(job); err != nil {
		d.log.Info("the queue does not go on here", "session", d.journal.ID, "error", err)
		for _, w := range d.waiters {
			if w.job.isGuest() {
				w.job.finish(errLeftInQueue)
			}
		}
		return
	}
	d.finishJobsKeepingLock()
	d.jobs = append(d.jobs, job)
	_ = d.commit(machine.Dequeue{}) // commit has told the job of a failure
}

// noteDequeued follows the Prompt of the queued record seq, which is the last record so far.
func (d *Driver) noteDequeued(seq int) {
	d.queueMoves = true
	d.retry = true // there is a turn to steer
	for len(d.waiters) > 0 {
		i := slices.IndexFunc(d.waiters, func(w waiter) bool { return w.seq == seq })
		if i < 0 {
			return
		}
		d.waiters[i].job.beginAt(d.state.Seq)
		d.jobs = append(d.jobs, d.waiters[i].job)
		d.waiters = slices.Delete(d.waiters, i, i+1)
	}
}

// leftInQueue stands for a prompt that an owner has handed back, as one does that exits after its own turn.
// The first process to take it moves the queue, and the others wait for their prompts there.
type leftInQueue struct {
	Seq int // of its Queued record
}

func (l leftInQueue) take(d *Driver, job *Job) error {
	if err := d.acquire(); err != nil {
		return err
	}
	job.accept(Receipt{Seq: l.Seq})
	last := d.state.Last()
	switch {
	case d.isQueued(l.Seq):
		d.waiters = append(d.waiters, waiter{l.Seq, job})
		if !d.state.Busy() && last != nil && last.End.Reason == event.Done {
			d.queueMoves = true
		}
	case d.state.Running && last.Queued == l.Seq:
		job.beginAt(last.Seq)
		d.jobs = append(d.jobs, job)
	default: // its turn is over, or it was dropped, and the records say which
		d.finishNow(job, nil)
	}
	return nil
}
