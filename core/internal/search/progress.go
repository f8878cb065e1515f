package search

import (
	"sync"
	"sync/atomic"
	"time"
)

// report passes the count to progress once a second. No call is made after stop has returned.
func report(progress func(files int), count *atomic.Int64) (stop func()) {
	if progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				progress(int(count.Load()))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}
