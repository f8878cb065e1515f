package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	maxReply  = 16 << 20 // bytes of text and thought in one reply
	maxCalls  = 128      // in one reply
	maxShown  = 1 << 20  // bytes of a call's live output
	maxResult = 64 << 10 // bytes of a result that go to the model; the whole is spilled to a file
)

// effect takes from the state what a piece of work needs, and returns the work,
// which runs in a goroutine of its own and must not look at the state again.
func (s *Session) effect(e machine.Effect) func(context.Context) report {
	if e.Work == machine.CallModel {
		name, req := s.state.Settings.Model, prompt.Request(&s.state, s.journal.Get)
		return func(ctx context.Context) report { return report{in: s.callModel(ctx, name, req)} }
	}
	call := e.Call.Call
	ws, err := s.workspace()
	switch {
	case err != nil:
		return func(context.Context) report { return report{in: failure(err)} }
	case e.Work == machine.Prepare:
		return func(ctx context.Context) report { return s.prepare(ctx, ws, call) }
	}
	plan := s.plans[call.ID]
	delete(s.plans, call.ID)
	return func(ctx context.Context) report { return report{in: s.run(ctx, ws, call.ID, plan)} }
}

// failure is the input by which an effect ends the turn.
func failure(err error) machine.Input { return event.End{Reason: event.Failed, Error: err.Error()} }

// workspace is what the session's tools may reach under its settings now.
func (s *Session) workspace() (*tool.Workspace, error) {
	if s.ws != nil && slices.Equal(s.wsDirs, s.state.Settings.Dirs) {
		return s.ws, nil
	}
	cfg := &s.host.cfg
	folders := cfg.Folders
	folders.Roots = []string{s.state.Header.Workspace}
	for _, dir := range s.state.Settings.Dirs {
		if _, err := os.Stat(dir); err == nil {
			folders.Roots = append(folders.Roots, dir)
		}
	}
	folders.Private = append(slices.Clone(folders.Private), s.host.store.Dir)
	folders.Library = append(slices.Clone(folders.Library), s.journal.SpillDir())
	j, err := jail.New(folders)
	if err != nil {
		return nil, err
	}
	seen := func(path string) string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.state.Seen[path]
	}
	s.ws = &tool.Workspace{Jail: j, Editor: s.opts.Editor, Secrets: cfg.Secrets, Environ: cfg.Environ, Seen: seen}
	s.wsDirs = s.state.Settings.Dirs
	return s.ws, nil
}

func (s *Session) tools(ctx context.Context) []*tool.Tool {
	if s.opts.Tools == nil {
		return s.host.cfg.Tools
	}
	more, problems := s.opts.Tools.Tools(ctx)
	for _, problem := range problems {
		s.post(report{in: event.Notice{Text: s.host.clean(problem)}})
	}
	return slices.Concat(s.host.cfg.Tools, more)
}

func find(tools []*tool.Tool, name string) *tool.Tool {
	if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func (s *Session) callModel(ctx context.Context, name string, req model.Request) (in machine.Input) {
	defer func() {
		if p := recover(); p != nil {
			in = failure(fmt.Errorf("the client of model %q failed with a bug: %v", name, p))
		}
	}()
	m, err := s.host.cfg.Model(name)
	if err != nil {
		return failure(err)
	}
	tools := s.tools(ctx)
	for _, t := range tools {
		req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	size := 0
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return failure(fmt.Errorf("model %q: %w", name, err))
		}
		size += len(chunk.Text) + len(chunk.Thought)
		if size > maxReply || chunk.Reply != nil && len(chunk.Reply.Calls) > maxCalls {
			return failure(fmt.Errorf("model %q: its reply is over the limit of %d MiB or %d calls; ask for less at once", name, maxReply>>20, maxCalls))
		}
		if chunk.Thought != "" {
			s.post(report{in: event.Text{Text: chunk.Thought, Thought: true}})
		}
		if chunk.Text != "" {
			s.post(report{in: event.Text{Text: chunk.Text}})
		}
		if reply := chunk.Reply; reply != nil {
			calls := slices.Clone(reply.Calls)
			for i, c := range calls {
				t := find(tools, c.Tool)
				calls[i].Parallel = t != nil && t.Risk == permissions.Read && !t.Interactive
			}
			return machine.Replied{Reply: event.Reply{Model: name, Calls: calls, Usage: reply.Usage}, Cut: reply.Cut}
		}
	}
	return failure(fmt.Errorf("model %q: its reply ended early; send /continue to go on", name))
}

func (s *Session) prepare(ctx context.Context, ws *tool.Workspace, call event.Call) report {
	in := machine.Prepared{Call: call.ID, Policy: s.host.cfg.Policy}
	tools := s.tools(ctx)
	t := find(tools, call.Tool)
	if t == nil {
		var names []string
		for _, t := range tools {
			names = append(names, t.Name)
		}
		in.Action = event.Action{Action: permissions.Action{Tool: call.Tool}, Kind: event.KindOther, Title: fmt.Sprintf("Unknown tool %.80q", call.Tool)}
		in.Err = fmt.Sprintf("there is no tool %.80q; the tools are %s", call.Tool, strings.Join(names, ", "))
		return report{in: in}
	}
	plan, err := t.Prepare(ctx, ws, []byte(call.Args))
	if in.Action = plan.Action; err != nil {
		in.Err = text.Clip(s.host.clean(err.Error()), maxResult)
		return report{in: in}
	}
	for _, edit := range plan.Edits {
		if edit.File.Exists {
			_, err = s.journal.Put(edit.File.Data)
		}
		if err == nil && !edit.Remove {
			_, err = s.journal.Put(edit.Data)
		}
		if err != nil {
			return report{in: failure(err)}
		}
	}
	return report{in: in, plan: plan}
}

// run returns a call's result, or nil if a stop is to settle it.
func (s *Session) run(ctx context.Context, ws *tool.Workspace, id int, plan tool.Plan) machine.Input {
	var shown atomic.Int64
	got, err := plan.Run(ctx, func(output string) {
		size := int64(len(output))
		if total := shown.Add(size); size == 0 || total-size > maxShown {
			return
		} else if total > maxShown {
			output = text.Head(output, int(maxShown-(total-size))) + "\n[… the rest is not shown as it comes …]\n"
		}
		s.post(report{in: event.Output{Call: id, Text: s.host.clean(output)}})
	})
	result := event.Result{Call: id, Status: event.OK, Exit: got.Exit, Files: got.Read}
	switch cut := err != nil && ctx.Err() != nil; {
	case cut && (plan.Action.Risk == permissions.Read || len(plan.Edits) > 0):
		return nil
	case cut:
		result.Status, got.Text = event.Unknown, strings.TrimSpace(got.Text+"\n"+machine.ToldUnknown)
	case errors.Is(err, tool.ErrUnknown) && plan.Action.Risk != permissions.Read:
		result.Status, got.Text = event.Unknown, strings.TrimSpace(got.Text+"\n"+err.Error()+"\n"+machine.ToldUnknown)
	case err != nil:
		result.Status, got.Text = event.Error, strings.TrimSpace(got.Text+"\n"+err.Error())
	case got.Failed:
		result.Status = event.Error
	}
	if len(plan.Edits) > 0 {
		got.Text += s.readBack(ctx, ws, plan, &result)
	}
	result.Text = s.fit(got.Text)
	for _, image := range got.Images {
		if part, err := s.storeImage(image.Data); err != nil {
			result.Text += "\n[An image is left out: " + err.Error() + "]"
		} else {
			result.Images = append(result.Images, part)
		}
	}
	return result
}

// fit makes a result's text ready for the journal and the model.
func (s *Session) fit(whole string) string {
	if whole = s.host.clean(whole); len(whole) <= maxResult {
		return whole
	}
	preview := text.Clip(whole, maxResult/4)
	if path, err := s.journal.Spill(whole); err == nil {
		preview += "\n[All of it is in " + path + "; use read_file or grep there.]"
	}
	return preview
}

// readBack records what a call left in its files, which an editor may have
// formatted as it saved, and returns what the model should know of that.
func (s *Session) readBack(ctx context.Context, ws *tool.Workspace, plan tool.Plan, result *event.Result) (note string) {
	result.Files = map[string]string{}
	for i, edit := range plan.Edits {
		change := plan.Action.Changes[i]
		file, err := ws.Read(ctx, edit.File.Place)
		if err != nil {
			file, err = tool.ReadDisk(edit.File.Place)
		}
		switch hash := file.Hash(); {
		case err == nil && hash == change.After:
			result.Files[change.Path] = hash
		case result.Status == event.OK:
			if result.Files[change.Path] = change.After; err != nil || !file.Exists {
				continue
			}
			if _, err := s.journal.Put(file.Data); err == nil {
				result.Files[change.Path] = hash
				note += "\n" + file.Place.Short + " was reformatted as it was saved. Read it again before you edit those lines."
			}
		}
	}
	return note
}

// inspect looks at the files that the open calls were changing when the turn stopped.
func (s *Session) inspect() map[string]string {
	found := map[string]string{}
	for _, c := range s.state.Open() {
		if !c.Acted() {
			continue
		}
		for _, change := range c.Action.Changes {
			if place, err := s.place(change.Path); err == nil {
				s.tidy(place, change)
				if file, err := tool.ReadDisk(place); err == nil {
					found[change.Path] = file.Hash()
				}
			}
		}
	}
	return found
}

// place finds a journaled path again. It was free of links then, and must be now.
func (s *Session) place(path string) (jail.Place, error) {
	ws, err := s.workspace()
	if err != nil {
		return jail.Place{}, err
	}
	place, err := ws.Jail.Resolve(path)
	if err == nil && place.Name != path {
		err = fmt.Errorf("%s is now a link to %s", path, place.Name)
	}
	return place, err
}
