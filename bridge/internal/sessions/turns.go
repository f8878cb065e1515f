package sessions

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/transcript"
)

// admit decides whether a job may start a turn or a command. If so, the
// job keeps its session open until it is done, so no client need stay for it.
func (t *Table) admit(e *entry, job *core.Job) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.draining:
		return ErrStopping
	case e.deleted:
		return core.ErrClosed
	case t.limits.Turns > 0 && t.turnsBesides(e) >= t.limits.Turns:
		return fmt.Errorf("%d %w", t.limits.Turns, ErrTooManyTurns)
	}
	e.job = job
	t.pin(e.slot)
	go func() {
		<-job.Done()
		t.unpin(e.slot)
	}()
	return nil
}

// turnsBesides counts those of other sessions, since a queued prompt is admitted as the turn before it ends. It needs mu.
func (t *Table) turnsBesides(e *entry) (n int) {
	for _, s := range t.slots {
		if s.entry != nil && s.entry != e && Running(s.entry.job) {
			n++
		}
	}
	return n
}

// lastJob returns an open session with the last job that it was allowed to start, if there is one.
func (t *Table) lastJob(id string) (*core.Session, *core.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.slots[id]; s != nil && s.entry != nil {
		return s.entry.session, s.entry.job
	}
	return nil, nil
}

// Running reports whether there is a job, and it is not done.
func Running(job *core.Job) bool {
	if job == nil {
		return false
	}
	select {
	case <-job.Done():
		return false
	default:
		return true
	}
}

// AwaitEndOrQuestion returns once a job is done or its turn waits for an answer, or ctx has ended.
func AwaitEndOrQuestion(ctx context.Context, session *core.Session, job *core.Job) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-job.Done():
			stop()
		case <-ctx.Done():
		}
	}()
	turn := session.LastTurn()
	asking := func() bool {
		return slices.ContainsFunc(turn.Questions(), func(c *transcript.Call) bool { return session.Asking(c.Seq) })
	}
	if asking() {
		return
	}
	for records := range session.Subscribe(ctx, turn.Seq) {
		for _, r := range records {
			turn.Add(r, nil)
		}
		if asking() {
			return
		}
	}
}
