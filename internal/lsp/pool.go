package lsp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
)

const (
	maxStarts   = 3 // of one server within startWindow
	startWindow = 5 * time.Minute
	hungAfter   = 2 * time.Minute // of being late for every call, and answering no ping
)

var (
	errEnded = errors.New("the session has ended")
	errLate  = errors.New("has not answered in time; it may still be loading the project")
	errHung  = fmt.Errorf("it gave no answer for %s", hungAfter)
)

// pool is a session's servers, by name.
type pool struct {
	mu     sync.Mutex
	slots  map[string]*slot
	all    sync.WaitGroup
	closed bool
}

// slot is one server through its restarts. The pool's lock guards it.
type slot struct {
	*client
	starts []time.Time
	late   time.Time // since when it has missed every deadline, or zero
}

func (p *pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, s := range p.slots {
		s.stop(errEnded)
	}
	p.mu.Unlock()
	p.all.Wait()
}

// acquire returns the running server, and starts it if need be.
func (p *pool) acquire(w *tool.Workspace, server Server, launch launcher) (*slot, *client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, errEnded
	}
	s := p.slots[server.Name]
	roots := w.Jail.Folders().Roots
	if s != nil && (!slices.Equal(s.roots, roots) || !reflect.DeepEqual(s.Server, server)) {
		s.stop(errors.New("its folders or its settings have changed"))
		s = nil
	}
	if s == nil {
		s = &slot{}
	} else {
		select {
		case <-s.ended:
		default:
			return s, s.client, nil
		}
	}
	s.starts = slices.DeleteFunc(s.starts, func(at time.Time) bool { return time.Since(at) >= startWindow })
	if len(s.starts) >= maxStarts {
		return nil, nil, fmt.Errorf("%w; after %d starts it is left alone for a few minutes", s.err, maxStarts)
	}
	if p.slots == nil {
		p.slots = map[string]*slot{}
	}
	c := start(w, server, launch)
	s.client = c
	s.starts = append(s.starts, time.Now())
	s.late = time.Time{}
	p.slots[server.Name] = s
	p.all.Go(func() { <-c.ended })
	return s, c, nil
}

// timeouts is how long a caller waits: usually, and for a server that was late the last time.
type timeouts struct{ usual, whenLate time.Duration }

// ask runs f with the server to itself, and returns within the timeout whatever the server does.
func ask[T any](
	ctx context.Context, set Set, w *tool.Workspace, server Server, wait timeouts,
	f func(context.Context, *client) (T, error),
) (value T, err error) {
	p, err := tool.Keep[pool](w)
	if err != nil {
		return value, err
	}
	if set.launch == nil {
		set.launch = launch
	}
	s, c, err := p.acquire(w, server, set.launch)
	if err != nil {
		return value, err
	}
	limit := wait.usual
	p.mu.Lock()
	if !s.late.IsZero() {
		limit = wait.whenLate
	}
	p.mu.Unlock()
	if deadline, ok := ctx.Deadline(); ok { // the call has other things to do in its time
		limit = min(limit, time.Until(deadline)*2/3)
	}
	bounded, cancel := awake.WithTimeout(ctx, limit)
	defer cancel()
	value, err = exclusively(bounded, c, f)

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		s.late = time.Time{}
	case ctx.Err() != nil:
		err = ctx.Err()
	case bounded.Err() != nil:
		err = fmt.Errorf("%s %w", c.label(), errLate)
		if s.late.IsZero() {
			s.late = time.Now()
		} else if min(time.Since(s.late), c.silentFor()) >= hungAfter {
			c.stop(errHung)
		}
	}
	return value, err
}

// exclusively runs f in a goroutine of its own, since a write to a server that does not read ignores its context.
func exclusively[T any](ctx context.Context, c *client, f func(context.Context, *client) (T, error)) (none T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		select {
		case <-c.ready:
		case <-c.ended:
			return
		case <-ctx.Done():
			return
		}
		select {
		case c.exclusive <- struct{}{}:
			defer func() { <-c.exclusive }()
		case <-ctx.Done():
			return
		}
		// If the server is gone, c.err says why better than ErrClosed does.
		value, err := f(ctx, c)
		if !errors.Is(err, jsonrpc2.ErrClosed) {
			done <- outcome{value, err}
		}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-c.ended:
		return none, c.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
