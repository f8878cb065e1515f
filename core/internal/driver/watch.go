package driver

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/core/internal/peer"
)

// The driver that holds the lock is the session's owner, and any other is a watcher. A watcher reads the journal when
// a peer says that there is more, and hands its inputs to the owner (forward.go). The owner never waits for one.

const (
	// pollEvery is how often a watcher reads the turn of an owner that says nothing, such as an older release.
	pollEvery = 100 * time.Millisecond
	// These bound the wait for whoever holds the lock to say so, or to let go. A peer is given longer, since only a busy
	// machine or a suspended process keeps it from speaking.
	strangerTimeout = 200 * time.Millisecond
	peerTimeout     = 3 * time.Second
	ownerRetry      = 2 * time.Millisecond
)

// joinPeers links the driver to those of the same session in other processes.
func (d *Driver) joinPeers() {
	if !d.shared {
		return
	}
	if err := d.peers.Join(d.journal.Dir()); err != nil {
		d.log.Info("other processes cannot join this one", "session", d.journal.ID, "error", err)
	}
}

// tellPeers follows each change of the lock, and each write.
func (d *Driver) tellPeers() {
	d.peers.Announce(peer.State{Seq: d.state.Seq, Owner: d.journal.Locked()})
}

func (d *Driver) unlock() {
	if d.journal.Locked() {
		d.journal.Unlock()
		d.tellPeers()
	}
}

// markBehind has the driver's goroutine call look.
func (d *Driver) markBehind() {
	d.mu.Lock()
	d.behind = true
	d.mu.Unlock()
	d.wakeUp()
}

// look reads what other processes have written. If one has died at its work, that is ended here, and so for all.
// It writes nothing else, and runs nothing.
func (d *Driver) look() error {
	if d.journal.Locked() {
		return nil
	}
	if err := d.read(d.journal.Follow); err != nil {
		d.setStalled(true)
		return err
	}
	if !d.Running() || d.peers.Owner() != nil {
		return nil
	}
	err := d.catchUp(d.journal.TryLock)
	if errors.Is(err, ErrBusy) {
		d.pollLater()
		return nil
	}
	if err == nil {
		err = d.stop(interrupted)
		d.unlock()
	}
	if err != nil { // on a full disk the session can still be read, and the next input tries this again
		d.setStalled(true)
		d.log.Warn("recovery is not saved", "session", d.journal.ID, "error", err)
	}
	return nil
}

func (d *Driver) lookOrLog() {
	if err := d.look(); err != nil { // the next input tells the user
		d.log.Info("the session cannot be followed", "session", d.journal.ID, "error", err)
	}
}

func (d *Driver) pollLater() {
	if d.poll == nil {
		d.poll = time.AfterFunc(pollEvery, d.markBehind)
	}
	d.poll.Reset(pollEvery)
}

func (d *Driver) setStalled(stalled bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stalled = stalled
}

// findOwner looks, and returns the peer that holds the lock. If there is none and the session is
// still running, its owner cannot be reached. The driver must not hold the lock itself.
func (d *Driver) findOwner() (*link, error) {
	timeout := peerTimeout
	if d.peers.Alone() {
		timeout = strangerTimeout
	}
	deadline := time.Now().Add(timeout)
	for {
		late := time.Now().After(deadline)
		if err := d.look(); err != nil {
			return nil, err
		}
		// The lock is the truth: the peer may have died or let go since it spoke.
		if owner := d.peers.Owner(); owner != nil && d.journal.Busy() {
			return owner, nil
		}
		if !d.Running() || late {
			return nil, nil
		}
		time.Sleep(ownerRetry)
	}
}

// Running reports whether a turn or a slash command is under way, here or in another process.
func (d *Driver) Running() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state.Busy() && !d.stalled
}

// Elsewhere returns an error that wraps ErrBusy, and names the process, if another one is running the session.
func (d *Driver) Elsewhere() error {
	if !d.Running() || d.peers.Owning() {
		return nil
	}
	next := "wait for its turn to end, or answer or cancel it there, since that process takes no input from others"
	if d.peers.Owner() != nil {
		next = fmt.Sprintf(`wait for its turn to end, or steer or cancel it with "tenon attach %s"`, d.journal.ID)
	}
	return fmt.Errorf("session %s is %w in %s; %s", d.journal.ID, ErrBusy, d.journal.Holder(), next)
}
