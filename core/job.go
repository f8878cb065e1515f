package core

import (
	"context"
	"errors"
	"iter"

	"github.com/tenon/tenon/core/event"
)

// Job is an input on its way: a turn, a slash command, or a change of settings.
type Job struct {
	s    *Session
	done chan struct{}

	// These are guarded by s.mu.
	first, last int // the Seq of its first and last records; 0 until known
	end         event.End
	err         error
}

// Records yields every record after Seq after, as it comes, until the job is
// done. The flag tells the job's own records from earlier ones, such as those of
// a turn in another process. A slow reader loses nothing and holds up nobody.
func (j *Job) Records(after int) iter.Seq2[event.Record, bool] {
	return func(yield func(event.Record, bool) bool) {
		for {
			j.s.mu.Lock()
			records, changed, first, last := j.s.records, j.s.changed, j.first, j.last
			j.s.mu.Unlock()
			if last > 0 {
				records = records[:last]
			}
			for ; after < len(records); after++ {
				if r := records[after]; !yield(r, first > 0 && r.Seq >= first) {
					return
				}
			}
			if last > 0 {
				return
			}
			<-changed
		}
	}
}

// Wait returns how the job's turn stopped, or Done if it was no turn. An error
// means that the input was refused or that the journal could not be written.
func (j *Job) Wait() (event.End, error) {
	<-j.done
	return j.end, j.err
}

// Done is closed when Wait would return.
func (j *Job) Done() <-chan struct{} { return j.done }

// submit has the driver run f with the session locked and up to date. The job
// is done when f returns, unless f has made it the job of a turn.
func (s *Session) submit(f func(*Job) error) *Job {
	job := &Job{s: s, done: make(chan struct{})}
	open := s.request(func() {
		err := s.acquire()
		if err == nil {
			err = f(job)
		}
		if errors.Is(err, context.Canceled) {
			s.rest()
			job.finish(event.End{Reason: event.Cancelled}, nil)
		} else if job != s.turn || err != nil {
			s.rest()
			job.finish(event.End{Reason: event.Done}, err)
		}
	})
	if !open {
		job.finish(event.End{}, ErrClosed)
	}
	return job
}

// await is submit, but waits for f and not for a turn that f starts.
func (s *Session) await(f func(*Job) error) error {
	began := make(chan struct{})
	job := s.submit(func(job *Job) error {
		err := f(job)
		if err == nil && job == s.turn {
			close(began)
		}
		return err
	})
	select {
	case <-began:
		return nil
	case <-job.done:
		return job.err
	}
}

// begin marks the records from here on as the job's own.
func (j *Job) begin() {
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	j.first = len(j.s.records) + 1
}

func (j *Job) finish(end event.End, err error) {
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	if j.last == 0 {
		j.last, j.end, j.err = len(j.s.records), end, err
		close(j.done)
		j.s.broadcast()
	}
}
