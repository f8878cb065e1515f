package driver

import (
	"cmp"
	"context"
	"iter"

	"github.com/tenon/tenon/core/event"
)

// Job is an input on its way, and then what follows from it.
type Job struct {
	driver   *Driver
	accepted chan struct{}   // closed when the input is in the journal, or refused
	life     context.Context // ends when the job is done
	die      context.CancelFunc
	tell     func(progress) // for a guest, reports to the process that sent it

	// The driver's goroutine sets these. Others read them once accepted or life says so, or first and last under mu.
	receipt     Receipt
	refusal     error
	first, last int // the Seq of its first and last records; 0 until known
	end         event.End
	err         error
}

// Receipt says where an input is in the journal.
type Receipt struct {
	Seq    int  // of its record
	Repeat bool // it had come before, and nothing was started now
	Joined bool // it is a message that steers a running turn, or a command that runs beside one
}

func newJob(d *Driver) *Job {
	j := &Job{driver: d, accepted: make(chan struct{}), end: event.End{Reason: event.Done}}
	j.life, j.die = context.WithCancel(context.Background())
	return j
}

// Accepted waits until a message or an answer is in the journal, or has been refused.
func (j *Job) Accepted() (Receipt, error) {
	<-j.accepted
	return j.receipt, j.refusal
}

// Wait returns how the job's turn or slash command ended, or Done if it had neither.
// An error means that the input was refused, or that the journal could not be written.
func (j *Job) Wait() (event.End, error) {
	<-j.Done()
	return j.end, j.err
}

// Done is closed when Wait would return.
func (j *Job) Done() <-chan struct{} { return j.life.Done() }

// Records is the session's subscription, from the record after a Seq until the job is done. The flag
// tells the job's own records from earlier ones, such as those of a turn in another process.
func (j *Job) Records(after int) iter.Seq2[event.Record, bool] {
	return func(yield func(event.Record, bool) bool) {
		for records := range j.driver.Subscribe(j.life, after) {
			j.driver.mu.Lock()
			first, last := j.first, j.last
			j.driver.mu.Unlock()
			for _, r := range records {
				if last > 0 && r.Seq > last {
					return
				}
				if !yield(r, first > 0 && r.Seq >= first) {
					return
				}
			}
		}
	}
}

// begin marks the records from here on as the job's own.
func (j *Job) begin() { j.beginAt(j.driver.state.Seq + 1) }

func (j *Job) beginAt(seq int) {
	j.driver.mu.Lock()
	defer j.driver.mu.Unlock()
	j.first = seq
}

// forgetRecords is for a job that begins anew.
func (j *Job) forgetRecords() {
	j.driver.mu.Lock()
	defer j.driver.mu.Unlock()
	j.first, j.last = 0, 0
}

func (j *Job) isGuest() bool { return j.tell != nil }

func (j *Job) tellSender() {
	if j.isGuest() {
		j.tell(progress{
			Receipt: j.receipt, Refusal: faultOf(j.refusal), First: j.first, Last: j.last,
			Done: j.life.Err() != nil, End: j.end, Err: faultOf(j.err),
		})
	}
}

func (j *Job) accept(r Receipt) { j.settleAcceptance(r, nil) }

func (j *Job) refuse(err error) { j.settleAcceptance(Receipt{}, err) }

// settleAcceptance counts only the first time.
func (j *Job) settleAcceptance(r Receipt, err error) {
	if !j.isSettled() {
		j.receipt, j.refusal = r, err
		close(j.accepted)
		j.tellSender()
	}
}

// isSettled reports whether the input has been accepted or refused.
func (j *Job) isSettled() bool {
	select {
	case <-j.accepted:
		return true
	default:
		return false
	}
}

func setEnd(end event.End, jobs ...*Job) {
	for _, j := range jobs {
		if j.life.Err() == nil {
			j.end = end
		}
	}
}

// finish counts only the first time.
func (j *Job) finish(err error) {
	if j.life.Err() != nil {
		return
	}
	j.refuse(err)
	j.err = cmp.Or(j.refusal, err)
	if j.err != nil {
		j.end = event.End{}
	}
	j.driver.mu.Lock()
	j.last = cmp.Or(j.last, j.driver.state.Seq) // a forwarded job has the owner's
	j.driver.mu.Unlock()
	j.die()
	j.tellSender()
}
