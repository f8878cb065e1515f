package transcript

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// Add reads the next record, and tells view of it unless that is nil.
func (t *Transcript) Add(r event.Record, view View) {
	if view == nil {
		view = Ignore{}
	}
	t.Seq = r.Seq
	t.Time = r.Time
	t.Spent = t.Spent.Plus(event.UsageOf(r.Body))
	t.usage = t.usage.Plus(event.UsageOf(r.Body))

	switch b := r.Body.(type) { // every type of record
	case event.Header:
		t.Workspace = b.Workspace
		view.Note(Note{Kind: System, Text: b.System})
	case event.Settings:
		t.Settings = b
		view.Changed(Settings)
	case event.Title:
		t.Title = b.Text
		view.Changed(Title)

	case event.Prompt:
		t.forgetSettled()
		turn := &Turn{Number: len(t.Turns) + 1, Seq: r.Seq, Time: r.Time, Model: t.Settings.Model}
		turn.Parts = withoutContent(b.Parts)
		turn.Shell = b.Shell
		t.Turns = append(t.Turns, turn)
		t.begin()
		t.addCalls(b.Reads)
		t.queued = max(t.queued-1, 0) // any other prompt finds the queue empty
		view.Message(Message{Prompt, b.Parts, b.Receipt.Key})
	case event.Continue:
		t.begin()
		view.Changed(Resumed)
	case event.Steer:
		view.Message(Message{Steer, b.Parts, b.Receipt.Key})
	case event.Queued:
		t.queued++
		view.Note(Note{Kind: Notice, Text: "A prompt is queued. /status lists the queue."})
	case event.Unqueued:
		t.queued = 0
		view.Note(Note{Kind: Notice, Text: "The prompts in the queue are dropped. The journal still has their text."})
	case event.End:
		if t.queued > 0 && b.Reason != event.Done {
			view.Note(Note{Kind: Notice, Text: "The queue waits for /continue. A new prompt drops it."})
		}
		view.Ended(t.end(b))

	case event.Command:
		t.command = true
		t.commandName = b.Name
		t.beside = t.Last() != nil && t.Last().End.Reason == ""
		view.Message(Message{Command, []event.Part{{Text: b.Text}}, b.Receipt.Key})
	case event.CommandEnd:
		t.command = false
		view.Ended(End{End: event.End(b), Command: true, Name: t.commandName, Beside: t.beside})
	case event.Rewind:
		t.rewinding = b
	case event.Rewound:
		t.noteRestored(t.rewinding)
		t.rewind()
		view.Changed(Turns)

	case event.Text:
		if !b.Thought {
			t.reply.WriteString(b.Text)
		}
		view.Text(b)
	case event.Retry:
		t.reply.Reset()
		view.Note(Note{Kind: Retry, Text: b.Text, Retrying: true})
	case event.Reply:
		reply := Reply{Text: t.reply.String(), Calls: len(b.Calls), Usage: b.Usage}
		t.reply.Reset()
		t.forgetSettled()
		t.addCalls(b.Calls)
		view.Replied(reply)
	case event.Sub:
		t.addCalls(event.Calls(b))
		if text, ok := b.Body.(event.Text); ok && !text.Thought {
			view.Note(Note{Kind: SubAgent, Agent: b.Agent, Source: t.call(b.Agent).Judged.Action.Title, Text: text.Text})
		}

	case event.Judged:
		c := t.call(b.Call)
		*c = Call{Call: c.Call, Time: c.Time, Turn: c.Turn, Observed: c.Observed, Seq: r.Seq, Judged: b}
		t.judged = c
		view.Judged(c)
	case event.Request:
		t.judged = t.addRequest(b)
		view.Requested(t.judged)
	case event.Answer:
		c := t.call(b.Call)
		if b.Request {
			c = t.openRequest(c)
		}
		c.Answer = &b
		view.Answered(c)
	case event.Start:
		t.call(b.Call).Started = true
		view.Started(t.call(b.Call))
	case event.Output:
		view.Output(t.call(b.Call), b.Text)
	case event.Checkpoint:
	case event.Observed:
		t.addChanged(changedFiles(b.Changes)...)
		if b.Call != 0 {
			c := t.call(b.Call)
			c.Observed = append(c.Observed, b.Changes...)
		}
	case event.Result:
		c := t.call(b.Call)
		c.Result = &b
		if todos := c.Judged.Action.Todos; todos != nil && b.Status == event.OK && c.Turn != nil {
			c.Turn.todos = todos
		}
		t.addChanged(c.Changed()...)
		view.Settled(c)
	case event.Background:
		t.addBackground(b, view)

	case event.Notice:
		if t.command {
			view.Note(Note{Kind: Answer, Text: b.Text, Retrying: b.Retrying})
		} else {
			view.Note(Note{Kind: Notice, Text: b.Text, Retrying: b.Retrying})
		}
	case event.Compacted:
		view.Note(compactionNote(b))
	case event.Context:
		view.Note(Note{Kind: Context, Source: b.Source, Text: b.Text})
	case event.Nudge:
		view.Note(Note{Kind: Nudge, Text: b.Text})
	case event.Spent:
		view.Note(Note{Kind: Spent, Source: b.On, Usage: b.Usage})
	case event.Hooking:
	case event.Hooked:
		if len(b.Told) > 0 {
			view.Note(hooksNote(b))
		}
	}
}

// begin starts the last turn, or goes on with it.
func (t *Transcript) begin() {
	for i := range t.undone { // only their files can still be brought back
		t.undone[i] = nil
	}
	t.began = t.Time
	t.changed = nil
	t.usage = event.Usage{}
	t.command = false
	t.reply.Reset()
	if t.Last() != nil {
		t.Last().End = event.End{}
	}
}

func (t *Transcript) end(end event.End) End {
	open := t.Open()
	// The question of an interrupted turn may still be answered, which continues the turn.
	if end.Reason != event.Interrupted {
		t.withdrawQuestions()
	}
	if t.Last() != nil {
		t.Last().End = end
	}
	return End{End: end, Took: t.Time.Sub(t.began), Usage: t.usage, Open: open, Changed: t.Changed()}
}

func (t *Transcript) withdrawQuestions() {
	for _, c := range t.Questions() {
		c.withdrawn = true
	}
}

func (t *Transcript) rewind() {
	t.withdrawQuestions()
	switch r := t.rewinding; {
	case r.Redo && len(t.undone) > 0: // a reader that began late does not have every turn
		last := len(t.undone) - 1
		t.Turns = append(t.Turns, t.undone[last]...)
		t.undone = t.undone[:last]
	case r.Redo:
	case r.Only == event.FilesOnly:
		t.undone = append(t.undone, nil)
	default:
		first := max(len(t.Turns)-r.TurnCount(), 0)
		t.undone = append(t.undone, slices.Clone(t.Turns[first:]))
		t.Turns = t.Turns[:first]
	}
	t.withdrawQuestions()
}

func (t *Transcript) addChanged(paths ...string) {
	if t.changed == nil {
		t.changed = map[string]bool{}
	}
	for _, path := range paths {
		t.changed[path] = true
	}
}

func (t *Transcript) addCalls(calls []event.Call) {
	for _, made := range calls {
		t.call(made.ID).Call = made
	}
}

// forgetSettled drops the last turn's calls that have their results, so that a transcript does not grow with them.
// It is called when the model or the user next speaks. From then on only the news of a background command names such
// a call, and t.running has those.
func (t *Transcript) forgetSettled() {
	turn := t.Last()
	if turn == nil {
		return
	}
	var open []*Call
	for _, c := range turn.calls {
		if c.Result == nil {
			open = append(open, c)
			continue
		}
		turn.changed = append(turn.changed, c.Changed()...)
		delete(t.calls, c.ID)
	}
	turn.calls = open
	turn.requests = slices.DeleteFunc(turn.requests, func(c *Call) bool { return !c.Waiting() })
}

func withoutContent(parts []event.Part) []event.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.Source() != "" {
			parts[i].Text = ""
		}
	}
	return parts
}

// call finds a call, or adds it to the last turn.
func (t *Transcript) call(id int) *Call {
	if c := t.calls[id]; c != nil {
		return c
	}
	if t.calls == nil {
		t.calls = map[int]*Call{}
	}
	c := &Call{Call: event.Call{ID: id}, Time: t.Time, Turn: t.Last()}
	t.calls[id] = c
	if c.Turn != nil {
		c.Turn.calls = append(c.Turn.calls, c)
	}
	return c
}

// addRequest adds a request, or renews the one that an interruption left open.
func (t *Transcript) addRequest(b event.Request) *Call {
	request := t.openRequest(t.call(b.Call))
	request.Seq = t.Seq
	request.Judged = event.Judged(b)
	return request
}

// openRequest finds the request of a call that waits for an answer, or adds one.
func (t *Transcript) openRequest(during *Call) *Call {
	request := &Call{Call: during.Call, Time: t.Time, Turn: during.Turn, During: during}
	turn := during.Turn
	if turn == nil {
		return request
	}
	if i := slices.IndexFunc(turn.requests, func(c *Call) bool { return c.During == during && c.Waiting() }); i >= 0 {
		return turn.requests[i]
	}
	turn.requests = append(turn.requests, request)
	return request
}

func compactionNote(c event.Compacted) Note {
	note := Note{Kind: Compaction, Text: "To make room, old or very long tool output is now left out.", Detail: c.Summary}
	if c.Summary != "" {
		note.Text = "The conversation is compacted, and a summary stands for its earlier part."
	}
	note.Text += " The journal still has all of it."
	return note
}

func hooksNote(h event.Hooked) Note {
	var told []string
	for _, c := range h.Told {
		told = append(told, c.Source+": "+c.Text)
	}
	return Note{Kind: Hooks, Text: strings.Join(told, "\n")}
}
