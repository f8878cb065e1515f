package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// builtins leaves out the tools that stand for other programs, whose specs would only crowd the small windows here.
var builtins = slices.DeleteFunc(builtin.Tools(), func(t *tool.Tool) bool { return t.Needs != nil })

// rig is a host in a scratch folder. Its model plays the prompt itself: steps are
// parted by ";", a step's calls by "&", and a call is a tool and its arguments in JSON.
// The tool "effect" stands for a command, and counts its runs by name.
type rig struct {
	testing.TB
	*Host
	work string

	mu       sync.Mutex
	runs     map[string]int
	last     model.Request
	project  Project
	models   map[string]model.Model // besides the rig itself
	onEffect func(ctx context.Context, name string) error
}

// scratch is in memory where the system has such a folder, since these tests sync thousands of times.
func scratch(t testing.TB) string {
	dir, err := os.MkdirTemp("/dev/shm", "tenon-test-") //nolint:usetesting // which cannot choose the file system
	if _, isBenchmark := t.(*testing.B); err != nil || isBenchmark {
		_ = os.Remove(dir)
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func newRig(t testing.TB) *rig {
	root, err := filepath.EvalSymlinks(scratch(t))
	r := &rig{TB: t, work: filepath.Join(root, "w"), runs: map[string]int{}}
	r.must(errors.Join(err, os.Mkdir(r.work, 0o755)))
	effect := tool.New(
		tool.Spec{Name: "effect"},
		func(_ context.Context, _ *tool.Workspace, a struct{ Name string }) (tool.Plan, error) {
			action := event.Action{Action: permissions.Action{Command: a.Name}, Title: a.Name}
			return tool.Plan{Action: action, Run: func(ctx context.Context, show func(string)) (_ tool.Result, err error) {
				r.mu.Lock()
				r.runs[a.Name]++
				r.mu.Unlock()
				show("out")
				if r.onEffect != nil {
					err = r.onEffect(ctx, a.Name)
				}
				return tool.Result{Text: "ran " + a.Name}, err
			}}, nil
		},
	)
	r.project.Retries = new(0)
	r.Host = NewHost(Config{
		Dir: root, System: "s", Tools: append([]*tool.Tool{effect}, builtins...),
		Model:   func(name string) (model.Model, error) { return cmp.Or(r.models[name], model.Model(r)), nil },
		Project: func(string, ...string) (Project, error) { return r.project, nil },
	})
	r.effects.UsableTools = func() []*tool.Tool { return r.effects.Tools } // which tests add to
	return r
}

func (r *rig) lock(id string) (*journal.Journal, error) {
	j, err := r.store.Open(id)
	if err != nil {
		return nil, err
	}
	return j, j.Lock()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) Stream(_ context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	var steps []string
	var waiting []event.Call
	for _, m := range append(req.Messages[:len(req.Messages):len(req.Messages)], model.Message{}) {
		if m.Role == model.ToolResult && len(waiting) > 0 && waiting[0].ID == m.Call {
			waiting = waiting[1:]
			continue
		} else if len(waiting) > 0 || m.Role == model.ToolResult {
			r.Errorf("the history is not paired: %+v", req.Messages)
		}
		if waiting = m.Calls; m.Role == model.User && !strings.HasPrefix(m.Text, "[") {
			prompt, _, _ := strings.Cut(m.Text, "\n\n<context")
			steps = strings.Split(prompt, ";")
		} else if len(m.Calls) > 0 && len(steps) > 0 {
			steps = steps[1:]
		}
	}
	r.mu.Lock()
	r.last = req
	r.mu.Unlock()
	reply := &model.Reply{}
	for call := range strings.SplitSeq(append(steps, "")[0], "&") {
		if name, args, ok := strings.Cut(call, "{"); ok {
			reply.Calls = append(reply.Calls, event.Call{Tool: strings.TrimSpace(name), Args: "{" + args})
		}
	}
	return func(yield func(model.Chunk, error) bool) { yield(model.Chunk{Text: "é", Reply: reply}, nil) }
}

func call(name string, pairs ...string) string {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	encoded, _ := json.Marshal(args)
	return name + string(encoded)
}

func readCall(path string) string   { return call("read_file", "path", path) }
func effectCall(name string) string { return call("effect", "Name", name) }
func writeCall(path, content string) string {
	return call("write_file", "path", path, "content", content)
}

func editCall(path, old, with string) string {
	return call("edit_file", "path", path, "old_text", old, "new_text", with)
}

func (r *rig) start() *Session {
	s, err := r.New(r.work, event.Settings{Model: "m"}, Options{})
	r.must(err)
	r.Cleanup(s.Close)
	return s
}

func (r *rig) open(id string) *Session {
	r.Helper()
	s, err := r.Open(id, Options{})
	r.must(err)
	r.Cleanup(s.Close)
	return s
}

// play runs the steps as one prompt, approves every question, and returns what
// tenon said and the titles of the calls that it asked about.
func (r *rig) play(s *Session, steps ...string) (said string, asked []string) {
	r.Helper()
	before := s.Seq()
	job := s.Prompt(Part{Text: strings.Join(steps, ";")})
	for record, own := range job.Records(before) {
		if notice, ok := record.Body.(event.Notice); ok && own {
			said += notice.Text
		}
		if j, ok := record.Body.(event.Judged); ok && own && s.Asking(record.Seq) {
			asked = append(asked, j.Action.Title)
			s.Answer(record.Seq, event.Approve, "yes")
		}
	}
	end, err := job.Wait()
	refused := end == event.End{Reason: event.Failed} && said != "" // a command, whose answer says why
	if err != nil || end.Reason != event.Done && !refused {
		r.Fatalf("%q ended with %+v, %v", steps, end, err)
	}
	return said, asked
}

func (r *rig) say(s *Session, line string) string {
	r.Helper()
	said, _ := r.play(s, line)
	return said
}

var statusBlock = regexp.MustCompile(`(?s)\n\n<context source="status">.*?</context>`)

// history is the text of the last request's messages, but for the status, which has tests of its own.
func (r *rig) history() (text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.last.Messages {
		text += statusBlock.ReplaceAllString(m.Text, "") + "\n"
	}
	return text
}

func (r *rig) journalPath(id string) string { return filepath.Join(r.store.Dir, id+".jsonl") }

func (r *rig) journalOf(id string) string {
	data, err := os.ReadFile(r.journalPath(id))
	r.must(err)
	return string(data)
}

func (r *rig) setJournal(id, content string) {
	r.must(errors.Join(os.MkdirAll(r.store.Dir, 0o700), os.WriteFile(r.journalPath(id), []byte(content), 0o600)))
}

func (r *rig) write(name, content string) {
	path := filepath.Join(r.work, name)
	r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

// tree is the whole workspace: each file with its content, and each folder.
func (r *rig) tree() (listing string) {
	r.must(filepath.WalkDir(r.work, func(path string, entry os.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, r.work); err == nil && name != "" {
			data, _ := os.ReadFile(path)
			if listing += filepath.ToSlash(name[1:]); !entry.IsDir() {
				listing += "=" + string(data)
			}
			listing += " "
		}
		return err
	}))
	return strings.TrimSpace(listing)
}

// replayEquals fails unless the idle session's state is what its journal gives.
func (r *rig) replayEquals(s *Session) {
	r.Helper()
	j, err := r.lock(s.ID())
	r.must(err)
	defer j.Unlock()
	var replayed machine.State
	var records []event.Record
	r.must(j.Read(func(record event.Record) error {
		records = append(records, record)
		r.must(machine.Apply(&replayed, record))
		for _, i := range replayed.Lacking() {
			whole, err := s.driver.Reread(replayed.SourceOf(i))
			r.must(err)
			replayed.Restore(i, whole)
		}
		return nil
	}))
	var same bool
	s.driver.Read(func(live *machine.State) { same = reflect.DeepEqual(replayed, *live) })
	if !same || !reflect.DeepEqual(records, s.Records()) {
		r.Fatalf("the replayed state differs from the live one:\n%s\n%s", fmt.Sprint(records), fmt.Sprint(s.Records()))
	}
}
