package driver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
)

// A watcher forwards an input to the owner, where it is a guest. The owner takes it like one of its own, so the
// first answer counts whoever sent it, and reports how its job goes. A guest never starts a turn: the owner sends it
// back, and it runs in the process where it was typed, with that one's editor, servers and keys.

// errSentBack tells a watcher that nothing came of its input, and to route it again.
var errSentBack = errors.New("another process has sent it back")

// forwarded is an input that is with the owner.
type forwarded struct {
	request
	number int
	owner  *link
}

// route takes an input here, unless it is for a turn that another process runs.
func (d *Driver) route(r request) error {
	if d.journal.Locked() {
		return r.in.take(d, r.job)
	}
	if r.job.isGuest() {
		return errSentBack
	}
	if !isForOwner(r.in) {
		return r.in.take(d, r.job)
	}
	owner, _ := d.findOwner() // a journal that cannot be read fails the input that needs it
	busy := d.Elsewhere()
	// A message interrupts only what its own process runs, so no window's prompt cancels another's work by accident.
	if m, ok := r.in.(Message); ok && m.IfBusy == Interrupt && busy != nil {
		return busy
	}
	if owner != nil {
		d.forward(r, owner)
		return nil
	}
	if busy != nil {
		return busy
	}
	err := r.in.take(d, r.job)
	if errors.Is(err, ErrBusy) && !d.journal.Locked() && d.peers.Owner() != nil { // it took the lock just now
		d.routeAgain(r)
		return nil
	}
	return err
}

// routeAgain puts an input ahead of those that came after it.
func (d *Driver) routeAgain(r request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.requests = slices.Insert(d.requests, 0, d.taking(r))
}

// isForOwner is false for an input that concerns only this process.
func isForOwner(in Input) bool {
	switch in := in.(type) {
	case Message, Change, Rename, leftInQueue:
		return true
	case Answer:
		return in.Choice != event.Later // that this window cannot ask is no answer for the others
	case Cancel:
		return !in.Here
	}
	return false
}

// forward sends an input to the owner. Its text is masked first, since this process may know other secrets.
func (d *Driver) forward(r request, owner *link) {
	d.lastForwarded++
	n := note{Job: d.lastForwarded}
	switch in := r.in.(type) {
	case Message:
		if in.IfBusy == Interrupt {
			in.IfBusy = Refuse
		}
		in.Parts = slices.Clone(in.Parts)
		for i := range in.Parts {
			in.Parts[i].Text = d.effects.Clean(in.Parts[i].Text)
		}
		n.Message = &in
	case Answer:
		in.Text = d.effects.Clean(in.Text)
		n.Answer = &in
	case Cancel:
		n.Cancel = &in
	case Rename:
		n.Rename = &Rename{Title: d.effects.Clean(in.Title)}
	case leftInQueue:
		n.Left = &in
	case Change:
		n.Settings = &newSettings{Seen: d.state.Seq, Settings: d.state.Settings}
		in(&n.Settings.Settings)
	}
	d.forwarded = append(d.forwarded, forwarded{r, n.Job, owner})
	owner.Send(n)
}

// newSettings is a Change on its way to the owner, since a function cannot be sent.
type newSettings struct {
	Seen     int // the last record that the watcher had when it made them
	Settings event.Settings
}

func (n newSettings) take(d *Driver, job *Job) error {
	if d.landmarks.settings > n.Seen { // these would take that change back
		return errSentBack
	}
	return Change(func(s *event.Settings) { *s = n.Settings }).take(d, job)
}

// received is called on a link's goroutine.
func (d *Driver) received(from *link, n note) {
	var in Input
	switch {
	case n.Progress != nil:
		d.hear(func() { d.takeProgress(from, n.Job, *n.Progress) })
		return
	case n.Message != nil:
		in = *n.Message
	case n.Answer != nil:
		in = *n.Answer
	case n.Cancel != nil:
		in = *n.Cancel
	case n.Rename != nil:
		in = *n.Rename
	case n.Left != nil:
		in = *n.Left
	case n.Settings != nil:
		in = *n.Settings
	default:
		return
	}
	job := newJob(d)
	job.tell = func(p progress) { from.Send(note{Job: n.Job, Progress: &p}) }
	d.mu.Lock()
	d.requests = append(d.requests, d.taking(request{in, job}))
	d.mu.Unlock()
	d.wakeUp()
}

// hear has the driver's goroutine call take.
func (d *Driver) hear(take func()) {
	d.mu.Lock()
	d.heard = append(d.heard, take)
	d.mu.Unlock()
	d.wakeUp()
}

// takeProgress moves a forwarded job on as the owner's has. Whoever waits for it then finds its records here.
func (d *Driver) takeProgress(from *link, number int, p progress) {
	i := slices.IndexFunc(d.forwarded, func(f forwarded) bool { return f.number == number && f.owner == from })
	if i < 0 {
		return
	}
	r := d.forwarded[i].request
	d.mu.Lock()
	r.job.first, r.job.last = p.First, p.Last
	d.mu.Unlock()
	readErr := d.look()
	refusal := p.Refusal.err()
	switch {
	case readErr != nil:
		r.job.finish(readErr)
	case errors.Is(refusal, errSentBack), errors.Is(refusal, ErrClosed):
		r.job.forgetRecords()
		d.routeAgain(r)
	case errors.Is(p.Err.err(), errLeftInQueue):
		r.job.forgetRecords()
		d.routeAgain(request{leftInQueue{p.Receipt.Seq}, r.job})
	case !p.Done:
		d.tookPart(refusal)
		r.job.settleAcceptance(p.Receipt, refusal)
		return
	default:
		d.tookPart(refusal)
		setEnd(p.End, r.job)
		r.job.finish(p.Err.err())
	}
	d.forwarded = slices.Delete(d.forwarded, i, i+1)
}

// tookPart notes that the user has acted on the session from here, and so knows its mode.
func (d *Driver) tookPart(refusal error) {
	if refusal == nil {
		d.knownMode = d.state.Settings.Mode
	}
}

// left is called on a link's goroutine.
func (d *Driver) left(gone *link) {
	d.hear(func() { d.settleForwarded(gone) })
	d.markBehind()
}

// settleForwarded ends the jobs that were with a process that is gone.
func (d *Driver) settleForwarded(gone *link) {
	isLost := func(f forwarded) bool { return f.owner == gone }
	if !slices.ContainsFunc(d.forwarded, isLost) {
		return
	}
	if !d.journal.Locked() {
		_, _ = d.findOwner() // which waits for the turn to be ended; if it cannot be, it counts as interrupted
	}
	end := interrupted
	if last := d.state.Last(); last != nil && !d.state.Busy() {
		end = last.End
	}
	for _, f := range slices.Backward(d.forwarded) {
		if !isLost(f) {
			continue
		}
		_, isCancel := f.in.(Cancel)
		_, isChange := f.in.(Change)
		switch {
		case f.job.isSettled():
			setEnd(end, f.job)
			f.job.finish(nil)
		case isCancel:
			f.job.finish(nil)
		case isChange:
			d.routeAgain(f.request)
		default: // it may be in the journal, so sending it again could make it count twice
			f.job.finish(fmt.Errorf("the process that ran session %s ended before it confirmed this; "+
				"send it again unless the conversation shows it", d.journal.ID))
		}
	}
	d.forwarded = slices.DeleteFunc(d.forwarded, isLost)
}

// leavePeers ends the links of a driver that has stopped its work.
func (d *Driver) leavePeers() {
	d.unlock()
	d.mu.Lock()
	late := d.requests // only guests come this late, and they are sent back
	d.mu.Unlock()
	for _, take := range late {
		take()
	}
	d.peers.Close()
	for _, f := range d.forwarded {
		f.job.finish(ErrClosed)
	}
	if d.poll != nil {
		d.poll.Stop()
	}
}
