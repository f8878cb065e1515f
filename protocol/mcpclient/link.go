package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
)

const (
	connectTimeout = time.Minute
	firstBackoff   = time.Second // doubled with each failure in a row
)

// link is one server, through all its restarts.
type link struct {
	Server
	prefix string // of its tools' names
	opts   Options
	dir    string
	life   context.Context
	stop   context.CancelFunc
	work   sync.WaitGroup

	questions questions

	mu        sync.Mutex
	conn      *conn         // nil while there is none
	attempted chan struct{} // closed when the latest attempt to connect has ended
	err       error         // of that attempt
	login     string        // its version when that attempt failed
	failures  int
	retryAt   time.Time
	listed    listing         // kept while the server is down, so that the model's list stays the same
	told      string          // what the user was last told of it: "", "slow", "failed" or the problem of its list
	relisting context.Context // nil unless the tools are being listed again; it ends when no step should wait for that
}

// isNamed takes the server's name, or the form of it that tools and messages have.
func (l *link) isNamed(name string) bool { return l.Name == name || l.prefix == name }

// connect starts an attempt if one is needed and due, and returns when it will have ended.
func (l *link) connect() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil && l.conn.dead() {
		dead := l.conn
		l.work.Go(dead.close)
		l.conn = nil
		l.failed(dead.cause(errors.New("it stopped")), dead.started)
	}
	if l.attempted != nil && (l.conn != nil || l.err == nil || time.Now().Before(l.retryAt) || l.life.Err() != nil) {
		return l.attempted
	}
	attempted := make(chan struct{})
	l.attempted = attempted
	l.err = nil
	l.work.Go(func() {
		defer close(attempted)
		c, listed, err := l.attempt()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.conn = c
		if err != nil {
			l.failed(err, time.Now())
		} else {
			l.listed = listed
		}
	})
	return attempted
}

// awaitAttempt is connect, and waits until the attempt has ended or ctx does.
func (l *link) awaitAttempt(ctx context.Context) error {
	select {
	case <-l.connect():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// failed sets the backoff, which counts from since: a server that ran for long restarts at once.
func (l *link) failed(err error, since time.Time) {
	if l.life.Err() == nil {
		// No warning, which would reach the terminal at each retry: the user is told in words, once.
		l.opts.Log.Info("an MCP server failed", "server", l.Name, "error", err)
	}
	l.err = err
	l.login = l.loginVersion()
	l.retryAt = since.Add(firstBackoff << min(l.failures, 6))
	l.failures++
}

func (l *link) attempt() (*conn, listing, error) {
	late := fmt.Errorf("it did not answer in %s", connectTimeout)
	ctx, cancel := awake.WithTimeoutCause(l.life, connectTimeout, late)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return nil, listing{}, err
	}
	c, err := l.dial(ctx, legacyHandshake)
	if err != nil {
		return nil, listing{}, err
	}
	listed, err := l.list(ctx, c)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		c.close()
		return nil, listing{}, c.cause(err)
	}
	return c, listed, nil
}

// refresh lists the tools again if they have changed. It is done when they are wanted, so the step after
// a call sees what that call added. A slow list holds steps up for startTimeout, and then goes on by itself.
func (l *link) refresh(ctx context.Context) {
	l.mu.Lock()
	if l.conn != nil && l.relisting == nil && l.life.Err() == nil {
		l.relistIfStale(l.conn)
	}
	relisting := l.relisting
	l.mu.Unlock()
	if relisting == nil {
		return
	}
	select {
	case <-relisting.Done():
	case <-ctx.Done():
	}
}

// relistIfStale is called with the lock held. If the list fails, the connection is stale again, so the next step retries.
func (l *link) relistIfStale(c *conn) {
	wasStale := c.stale.Swap(false)
	if !wasStale {
		return
	}
	relisting, done := awake.WithTimeout(l.life, startTimeout)
	l.relisting = relisting
	l.work.Go(func() {
		defer done()
		ctx, cancel := awake.WithTimeout(l.life, connectTimeout)
		defer cancel()
		listed, err := l.list(ctx, c)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.relisting = nil
		if err != nil {
			c.stale.Store(true)
		} else if l.conn == c {
			l.listed = listed
		}
	})
}

// offer returns the tools, and what the user has not yet been told of the server.
func (l *link) offer() (tools []*tool.Tool, problem string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.conn != nil:
		if l.told != l.listed.problem {
			problem = l.listed.problem
		}
		l.told = l.listed.problem
	case oauth.IsRefusal(l.err) && l.told != "failed":
		l.told = "failed"
		problem = fmt.Sprintf("cannot be used: %v.", l.err)
	case l.err != nil && l.told != "failed":
		l.told = "failed"
		problem = fmt.Sprintf("cannot be used: %v. Check its settings; tenon will try it again.", l.err)
	case l.told == "" && l.listed.tools == nil:
		l.told = "slow"
		problem = "has not answered yet. Its tools will be added when it does."
	}
	return l.listed.tools, problem
}

// lastListed is what the server offered when it was last asked.
func (l *link) lastListed() listing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.listed
}

// ready returns a live connection, after a restart if one is due.
func (l *link) ready(ctx context.Context) (*conn, error) {
	if err := l.awaitAttempt(ctx); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil {
		return nil, fmt.Errorf("MCP server %q was closed with its session or turned off, so the call was not sent", l.Name)
	}
	if l.conn == nil {
		return nil, fmt.Errorf("MCP server %q is down, so the call was not sent (%w); try again in %s", l.Name,
			cmp.Or(l.err, errors.New("it is restarting")), max(time.Until(l.retryAt).Round(time.Second), time.Second))
	}
	return l.conn, nil
}

// close is called once life has ended, so no attempt starts after it.
func (l *link) close() {
	<-l.connect()
	l.mu.Lock()
	c := l.conn
	l.conn = nil
	l.mu.Unlock()
	if c != nil {
		c.close()
	}
	l.work.Wait()
}
