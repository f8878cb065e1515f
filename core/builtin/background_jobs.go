package builtin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/awake"
	"github.com/tenon/tenon/internal/child"
	"github.com/tenon/tenon/permissions/sandbox"
)

const (
	maxJobs            = 16
	firstOutputTimeout = time.Second            // how long a start waits for output, to catch a command that fails at once
	quietPeriod        = 150 * time.Millisecond // the silence that ends a burst of output
)

var errTimeLimit = errors.New("it was stopped at its time limit")

// jobs are a session's background commands: those that run, and those whose end has not been read.
type jobs struct {
	mu     sync.Mutex
	byID   map[string]*job
	closed bool
}

// job is one background command.
type job struct {
	*process
	id, command string
	began       time.Time
	out         *capture
	news        *news
	recheck     func()     // see tool.Controls
	readMu      sync.Mutex // one read at a time
	stop        context.CancelCauseFunc
	limit       *awake.Timer // nil if it has none

	ended chan struct{}
	code  int // with err, set before ended is closed
	err   error
}

// startJob is run_command for a command that is left running.
func startJob(
	ctx context.Context, w *tool.Workspace, args commandArgs,
	spec child.Spec, way *sandbox.Program, news *news, show func(string),
) (tool.Result, error) {
	all, err := tool.Keep[jobs](w)
	if err != nil {
		return tool.Result{}, err
	}
	// An ID is random so that one from before a restart never names another command.
	j := &job{id: strings.ToLower(rand.Text()[:5]), command: args.Command, began: time.Now(), ended: make(chan struct{})}
	j.out = newCapture(w, show)
	j.news = news
	j.recheck = func() { recheckHosts(w, news) }
	limit := time.Duration(args.Timeout) * time.Second
	if err := all.start(j, limit, func() (*process, error) { return launch(w, spec, way, j.out) }); err != nil {
		return tool.Result{}, err
	}
	result, err := all.read(ctx, j, firstOutputTimeout, show)
	if err != nil { // the model will not learn its ID, so nobody could stop it later
		j.stop(err)
		all.forget(j)
		j.out.discard()
		return result, err
	}
	return result, nil
}

// start launches a job under the lock, so that Close cannot miss it. A limit of zero is none.
func (all *jobs) start(j *job, limit time.Duration, launch func() (*process, error)) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return errors.New("the session has ended")
	}
	if err := all.checkRoom(); err != nil {
		return err
	}
	started, err := launch()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	j.process, j.stop = started, stop
	if limit > 0 {
		j.limit = awake.AfterFunc(limit, func() { stop(fmt.Errorf("%w of %s", errTimeLimit, limit)) })
		context.AfterFunc(ctx, j.limit.Stop)
	}
	if all.byID == nil {
		all.byID = map[string]*job{}
	}
	all.byID[j.id] = j
	j.news.started(j.id, j.command, tool.Controls{Stop: j.stopForUser, Recheck: j.recheck})
	go func() {
		defer close(j.ended)
		defer stop(nil)
		j.code, j.err = j.finish(ctx, j.out)
		j.news.ended(j.code, j.err)
	}()
	return nil
}

// stopForUser leaves the job among the others, so that the model learns of its end when it next looks.
func (j *job) stopForUser() {
	j.stop(errors.New("the user stopped it"))
	<-j.ended
}

// checkRoomForJob refuses a job that could not start, before the user is asked about it.
func checkRoomForJob(w *tool.Workspace) error {
	all, err := tool.Keep[jobs](w)
	if err != nil {
		return err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.checkRoom()
}

// checkRoom needs all.mu.
func (all *jobs) checkRoom() error {
	if len(all.byID) >= maxJobs {
		return fmt.Errorf("the limit is %d background commands; stop one first. %s", maxJobs, all.list())
	}
	return nil
}

// pauseLimits stops the clocks of the jobs until resume is called.
func (all *jobs) pauseLimits() (resume func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	var resumes []func()
	for _, j := range all.byID {
		if j.limit != nil {
			resumes = append(resumes, j.limit.Pause())
		}
	}
	return func() {
		for _, resume := range resumes {
			resume()
		}
	}
}

func (all *jobs) find(id string) (*job, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if j := all.byID[id]; j != nil {
		return j, nil
	}
	return nil, fmt.Errorf("there is no background command %.40q; none outlives the session's closing or a restart. %s",
		id, all.list())
}

// list names the jobs, for an error. The caller holds all.mu.
func (all *jobs) list() string {
	var entries []string
	for _, id := range slices.Sorted(maps.Keys(all.byID)) {
		entries = append(entries, fmt.Sprintf("%s (%.60s)", id, all.byID[id].command))
	}
	if entries == nil {
		return "There are none now"
	}
	return "There are: " + strings.Join(entries, ", ")
}

// read waits for a burst of output or the command's end, and takes what is new.
func (all *jobs) read(ctx context.Context, j *job, timeout time.Duration, show func(string)) (tool.Result, error) {
	j.readMu.Lock()
	defer j.readMu.Unlock()
	if deadline, ok := ctx.Deadline(); ok { // the user may have set a short timeout
		timeout = min(timeout, time.Until(deadline)*9/10)
	}
	defer j.out.watch(func(string) {})
	if err := j.awaitOutput(ctx, timeout, show); err != nil {
		return tool.Result{}, err
	}
	select {
	case <-j.ended:
	default:
		// The age tells the model how long it has waited, and the loop guard that this is no idle repeat.
		age := time.Since(j.began).Round(time.Second)
		status := fmt.Sprintf("[Running for %s in the background, with the id %s]", age, j.id)
		return tool.Result{Text: withLastLine(j.annotate(j.out.take(), false, show), status)}, nil
	}
	all.forget(j)
	failed := j.code > 0 || errors.Is(j.err, errTimeLimit)
	result := j.result(j.annotate(j.out.take(), failed, show), j.code, j.err)
	status := "[It has ended]"
	if j.err != nil { // we stopped it, so its exit code is no failure
		result.Failed = false
		status = "[It has ended: " + j.err.Error() + "]"
	}
	result.Text = withLastLine(result.Text, status)
	return result, nil
}

// awaitOutput sends the job's output to show, and returns once a burst of it is over,
// the job has ended, or the timeout has passed.
func (j *job) awaitOutput(ctx context.Context, timeout time.Duration, show func(string)) error {
	wrote := make(chan struct{}, 1)
	hasOutput := j.out.watch(func(s string) {
		show(s)
		if s != "" && len(wrote) == 0 {
			wrote <- struct{}{} // it cannot block: the capture's lock makes this the only sender
		}
	})
	var quiet <-chan time.Time // nil until there is output
	if hasOutput {
		quiet = time.After(quietPeriod)
	}
	deadline := time.After(timeout)
	for {
		select {
		case <-wrote:
			quiet = time.After(quietPeriod)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-j.ended:
			return nil
		case <-quiet:
			return nil
		case <-deadline:
			return nil
		}
	}
}

// forget drops a job once it has ended.
func (all *jobs) forget(j *job) {
	<-j.ended
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, j.id)
}

// Close ends them all, and waits for that.
func (all *jobs) Close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.closed = true
	for _, j := range all.byID {
		j.stop(errors.New("the session was closed"))
	}
	for _, j := range all.byID {
		<-j.ended
		j.out.discard()
	}
}
