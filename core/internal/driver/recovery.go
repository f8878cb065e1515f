package driver

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// A cancel, a failure, an exit and a crash all end in stop, so there is one way to settle what was cut.

// halt ends whatever this process is running: a turn, its last hooks, or a slash command.
func (d *Driver) halt(end event.End) {
	if !d.journal.Locked() {
		return
	}
	d.unsaved = d.stopTasks(everyTask)
	_ = d.stop(end) // commit has told the jobs of a failure
}

// stop records what is still unsaved, settles the open calls and ends what is open. No task is running.
func (d *Driver) stop(end event.End) error {
	defer func() { d.queueMoves = false }()
	for len(d.unsaved) > 0 {
		in := d.unsaved[0]
		d.unsaved = d.unsaved[1:]
		if err := d.commit(in); err != nil {
			return err
		}
	}
	end.Error = d.effects.Clean(end.Error)
	in := machine.Stop{End: end}
	d.effects.Inspect(&d.state, &in)
	return d.commit(in)
}

// abandon treats a failed write as a crash that the process lives through: all
// work stops, and the next input finds out from the file how far it got.
func (d *Driver) abandon(err error, unwritten machine.Input) {
	d.log.Error("the journal failed", "session", d.journal.ID, "error", err)
	pending := slices.Concat([]machine.Input{unwritten}, d.unsaved, d.stopTasks(everyTask))
	// A result is the one thing that cannot be found out again.
	d.unsaved = slices.DeleteFunc(pending, func(in machine.Input) bool {
		_, isResult := in.(event.Result)
		return !isResult
	})
	d.setStalled(true)
	d.unlock()

	next := "send this again"
	if d.state.Running {
		next = "send /continue"
	}
	if d.beside != nil {
		d.jobs, d.beside = append(d.jobs, d.beside), nil
	}
	for _, h := range d.held {
		d.jobs = append(d.jobs, h.job)
	}
	d.held = nil
	d.finishJobs(fmt.Errorf("%w, then %s", err, next))
}

// acquire makes this process the session's one writer.
func (d *Driver) acquire() error {
	if d.journal.Locked() {
		return d.restore()
	}
	if err := d.catchUp(d.journal.Lock); err != nil {
		return err
	}
	// The user acts on the mode that they know from here, so a looser one from elsewhere does not carry over.
	if d.knownMode.Stricter(d.state.Settings.Mode) {
		if err := d.commit(machine.Switch{Mode: d.knownMode}); err != nil {
			return err
		}
	}
	d.knownMode = d.state.Settings.Mode
	// The lock was free, so whoever left anything open is dead.
	return d.stop(interrupted)
}

// catchUp locks the journal, and reads what was added to it elsewhere.
func (d *Driver) catchUp(lock func() error) error {
	if err := lock(); err != nil {
		return err
	}
	err := d.read(d.journal.Read)
	if err == nil {
		err = d.restore()
	}
	if err != nil {
		d.unlock()
		return err
	}
	d.tellPeers()
	return nil
}

// read applies and shows the records that another process wrote.
func (d *Driver) read(from func(apply func(event.Record) error) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.announce()
	return from(d.apply)
}

// sync puts all that is written on disk.
func (d *Driver) sync() error {
	if _, err := d.journal.Append(true); err != nil {
		d.abandon(err, nil)
		return err
	}
	return nil
}
