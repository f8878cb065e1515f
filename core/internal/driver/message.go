package driver

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/permissions"
)

// Part is a piece of a message: text, an image, or a mention of a file, a folder or a URI.
type Part struct {
	Text  string // for a mention, its content, if the front end has that
	Image []byte
	// Data says that the user did not type Text, as with what is piped in. No MCP server is asked for what it names.
	Data bool `json:",omitzero"`
	// Shell says that a person has typed Text, "!" and a command, to run as they would. It must be the only part.
	Shell bool `json:",omitzero"`
	// Schema says that Text is a JSON Schema. The turn fails unless the model's answer comes to fit it.
	Schema bool `json:",omitzero"`

	Path     string // of a file or a folder that is mentioned
	From, To int    // its lines that are meant, from 1; zero for all
	URI      string // of anything else that is mentioned
}

// Message starts a turn, or runs the slash command that it is. Its job is done when that has ended.
type Message struct {
	Parts  []Part
	IfBusy IfBusy
	// Key, if set, is kept in the message's own record, so that the same message with the same key is taken only once.
	Key string
	// Sync has the message on disk before it counts as accepted, and before any work starts.
	Sync bool
}

// IfBusy says what becomes of a message that finds a turn or a slash command running.
type IfBusy int

// The choices.
const (
	// Interrupt cancels what is running, which stays in the conversation. With this and
	// every other choice but Refuse, a command that may run at any time runs beside the turn.
	Interrupt IfBusy = iota
	// Steer adds the message to the turn, whose model is told at its next step. A file that it mentions is only
	// named, and a command is refused. It waits for the end of a command, and with no turn to join it starts one.
	Steer
	// SteerOnly is Steer, but with no turn to join it fails with ErrNoTurn.
	SteerOnly
	// Queue records the prompt, to start when the turn and the prompts queued before it are done. A command is refused.
	// If one of those stops short, the job ends as interrupted, and the prompt waits for /continue. A prompt that is
	// not queued then drops it.
	Queue
	// Refuse fails with ErrBusy.
	Refuse
)

// Intent is what a message asks for.
type Intent struct {
	// Command is set for a slash command that is no prompt.
	Command *event.Command
	Anytime bool // the command may run beside a turn

	Prompt  event.Prompt
	Slashed bool             // the prompt is a slash command too, such as a skill's
	Mode    permissions.Mode // if set, the session changes to it before the prompt
}

func (m Message) take(d *Driver, job *Job) error {
	if err := d.acquire(); err != nil {
		return err
	}
	if repeat, err := m.takeRepeat(d, job); repeat || err != nil {
		return err
	}
	if m.IfBusy == Refuse && d.state.Busy() {
		return fmt.Errorf("session %s is %w with a turn; wait for its end, answer its question, or cancel it",
			d.journal.ID, ErrBusy)
	}
	// The message is checked first, so that a bad one cancels nothing.
	var intent Intent
	interpret := func() (err error) {
		intent, err = d.effects.Interpret(m.Parts)
		return err
	}
	d.aside(job, interpret, func() error { return m.carryOut(d, job, intent) })
	return nil
}

func (m Message) carryOut(d *Driver, job *Job, intent Intent) error {
	busy := d.state.Busy()
	switch {
	case d.retry && m.IfBusy != Interrupt: // those that were deferred came first
		return d.deferMessage(m, job)
	case intent.Anytime && d.state.Running && d.state.Command == nil:
		d.beside = job
		return m.record(d, job, intent)
	case intent.Anytime && busy:
		return d.deferMessage(m, job)
	case m.IfBusy == Queue && (busy || len(d.state.Queue) > 0 && intent.Command == nil):
		return m.enqueue(d, job, intent)
	case m.IfBusy == SteerOnly && !busy:
		return ErrNoTurn
	case !busy:
	case m.IfBusy == Interrupt:
		d.halt(cancelled)
		d.finishJobsKeepingLock()
		if err := d.acquire(); err != nil { // the halt may have failed to write
			return err
		}
	case m.IfBusy == Refuse, !d.state.Running:
		return d.deferMessage(m, job)
	case intent.Command != nil || intent.Slashed:
		return Invalid(errors.New("the prompt is refused: a command cannot join a running turn; " +
			"wait for its end, or cancel it"))
	default:
		job.begin()
		return d.acceptAs(job, event.Steer{Parts: intent.Prompt.Parts, Receipt: m.receipt()}, m.Sync)
	}
	if err := d.admitted(job); err != nil {
		return err
	}
	return m.record(d, job, intent)
}

// deferMessage has a message taken again when a command has ended. Until then it is not accepted, and only in memory.
func (d *Driver) deferMessage(m Message, job *Job) error {
	d.deferred = append(d.deferred, request{m, job})
	return nil
}

// finishJobsKeepingLock is for an end that more work follows at once.
func (d *Driver) finishJobsKeepingLock() {
	d.deliverHeldAnswers()
	if d.beside != nil {
		d.jobs, d.beside = append(d.jobs, d.beside), nil
	}
	d.finishJobs(nil)
}

func (d *Driver) admitted(job *Job) error {
	if job.isGuest() {
		return errSentBack
	}
	if d.admit == nil {
		return nil
	}
	return d.admit(job)
}

// record writes the message's own record.
func (m Message) record(d *Driver, job *Job, intent Intent) error {
	job.begin()
	if intent.Command != nil {
		intent.Command.Receipt = m.receipt()
		return d.acceptAs(job, *intent.Command, m.Sync)
	}
	if err := d.commit(machine.Switch{Mode: intent.Mode}); err != nil {
		return err
	}
	intent.Prompt.Receipt = m.receipt()
	return d.acceptAs(job, intent.Prompt, m.Sync)
}

// acceptAs commits a message, whose own record is the last that this makes. Its job then waits for what follows.
func (d *Driver) acceptAs(job *Job, in machine.Input, sync bool) error {
	joined := d.state.Running
	err := d.commit(in)
	if err == nil && sync {
		err = d.sync()
	}
	if err != nil {
		return err
	}
	if job != d.beside {
		d.jobs = append(d.jobs, job)
	}
	job.accept(Receipt{Seq: d.state.Seq, Joined: joined})
	return nil
}

func (m Message) receipt() event.Receipt {
	if m.Key == "" {
		return event.Receipt{}
	}
	parts, _ := json.Marshal(m.Parts) // text, bytes and numbers
	return event.Receipt{Key: event.Hash([]byte(m.Key)), Prompt: event.Hash(parts)}
}

// takeRepeat reports whether the message has come before. If its turn is yet to end, the job waits for that.
func (m Message) takeRepeat(d *Driver, job *Job) (bool, error) {
	if m.Key == "" {
		return false, nil
	}
	receipt := m.receipt()
	earlier, found := d.landmarks.receipts[receipt.Key]
	if !found {
		return false, nil
	}
	seq := earlier.seq
	if earlier.receipt != receipt {
		return true, fmt.Errorf("%w, in record %d; give each prompt a key of its own", ErrKeyReused, seq)
	}
	if err := d.sync(); err != nil { // whoever wrote it may have died before doing so
		return true, err
	}
	job.accept(Receipt{Seq: seq, Repeat: true})
	inLastTurn := d.landmarks.promptOf(d.state.Seq) <= seq || d.landmarks.dequeued == seq
	switch {
	case d.isQueued(seq):
		d.waiters = append(d.waiters, waiter{seq, job})
	case d.state.Busy() && inLastTurn:
		d.jobs = append(d.jobs, job)
	default:
		d.finishNow(job, nil)
	}
	return true, nil
}
