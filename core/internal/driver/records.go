package driver

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// landmarks are the records that the driver looks for, which spares it reading the journal backwards.
// Each int is a Seq.
type landmarks struct {
	began    time.Time // of the header
	prompts  []int     // undone ones too
	dequeued int       // the Queued record that the last prompt came from, or 0
	resumed  int       // the last Prompt or Continue
	settings int       // the last Settings
	receipts map[string]keyedMessage
}

// keyedMessage is a message that came with a key.
type keyedMessage struct {
	seq     int
	receipt event.Receipt
}

func (l *landmarks) add(r event.Record) {
	switch b := r.Body.(type) {
	case event.Header:
		l.began = r.Time
	case event.Prompt:
		l.prompts = append(l.prompts, r.Seq)
		l.dequeued = b.Queued
		l.resumed = r.Seq
	case event.Continue:
		l.resumed = r.Seq
	case event.Settings:
		l.settings = r.Seq
	}
	if receipt := event.ReceiptOf(r.Body); receipt.Key != "" {
		l.receipts[receipt.Key] = keyedMessage{r.Seq, receipt}
	}
}

// promptOf is the last prompt at or before a Seq, or 0.
func (l *landmarks) promptOf(seq int) int {
	i, _ := slices.BinarySearch(l.prompts, seq+1)
	if i == 0 {
		return 0
	}
	return l.prompts[i-1]
}

// Seq is that of the last record.
func (d *Driver) Seq() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.state.Seq
}

// Began is when the session was started.
func (d *Driver) Began() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.landmarks.began
}

// Between yields the records after one Seq and through another, of those that there are. See journal.Shown for a
// file that can no longer be read. The caller must not change them.
func (d *Driver) Between(after, through int) iter.Seq[event.Record] {
	batches := d.journal.Shown(after, min(through, d.Seq()))
	return func(yield func(event.Record) bool) {
		for records := range batches {
			for _, r := range records {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// FromTurnOf yields the records so far, from the last prompt at or before a Seq.
func (d *Driver) FromTurnOf(seq int) iter.Seq[event.Record] {
	d.mu.Lock()
	prompt, last := d.landmarks.promptOf(seq), d.state.Seq
	d.mu.Unlock()
	if prompt == 0 { // no turn has begun, so nothing before the record bears on it
		prompt = seq
	}
	return d.Between(prompt-1, last)
}

// Subscribe yields the records after a Seq, some at a time: first those that are there, and then the rest as they
// come. It ends when ctx does or the session is closed, having yielded all that was written by then.
// A subscriber has nothing but its position, so a slow one loses nothing and holds up nobody.
func (d *Driver) Subscribe(ctx context.Context, after int) iter.Seq[[]event.Record] {
	return func(yield func([]event.Record) bool) {
		for last := false; ; {
			d.mu.Lock()
			through, grown := d.state.Seq, d.grown
			d.mu.Unlock()
			for records := range d.journal.Shown(after, through) {
				if !yield(records) {
					return
				}
			}
			after = max(after, through)
			if last {
				return
			}
			select {
			case <-grown:
				last = ctx.Err() != nil
			case <-ctx.Done():
				last = true
			case <-d.exited:
				last = true
			}
		}
	}
}

// Reread makes a turn again from the journal, with all that the state has forgotten of it.
func (d *Driver) Reread(source machine.Source) (*machine.Turn, error) {
	turn, err := source.Replay(d.journal.Between)
	if err != nil {
		return nil, fmt.Errorf("an earlier turn cannot be read: %w", err)
	}
	return turn, nil
}

// restore gives the state the text that an undo has brought back into the context. Only effects read that, and
// they run under the lock. So it is called when an input acquires that, and after an undo.
func (d *Driver) restore() error {
	for _, i := range d.state.Lacking() {
		whole, err := d.Reread(d.state.SourceOf(i))
		if err != nil {
			return err
		}
		d.mu.Lock()
		d.state.Restore(i, whole)
		d.mu.Unlock()
	}
	return nil
}

// restoreAfterRewind fails only if a turn needs the text now. Otherwise the next input tries again: the undo is done,
// and a user who was told to send it again would take back one more turn.
func (d *Driver) restoreAfterRewind() error {
	err := d.restore()
	if err != nil && !d.state.Running {
		d.log.Warn("the context is not restored yet", "session", d.journal.ID, "error", err)
		return nil
	}
	return err
}
