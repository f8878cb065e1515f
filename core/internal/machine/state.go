// Package machine is the turn logic: Decide turns an input into records, Apply
// turns records into state, and Next says what the state now owes. It has no
// I/O, clock or goroutine, and stores no program counter, so a state that was
// replayed from the journal is the same as the one that wrote it.
//
// It imports only the vocabulary, event and permissions, and what words a message.
// Its tests are the scripts in testdata/machine.
package machine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// State is a session as its records leave it. Only Apply changes it, and Restore gives back text that it has forgotten.
type State struct {
	Seq             int // the number of the last record
	Header          event.Header
	Settings        event.Settings
	Title           string
	LastNonPlanMode permissions.Mode // the last mode that was not plan

	ParentCall int         // for a sub-agent, the call that started it; 0 for the session's own conversation
	Role       event.Agent // for a sub-agent, its type, task and limits

	Turns   []*Turn        // the conversation
	Running bool           // the last turn has not ended
	Queue   []QueuedPrompt // that wait for the turn, the next one first
	Undone  []Undone       // what /redo can bring back, the next one last
	Rewind  *event.Rewind  // an undo or redo that has begun and not finished
	// Checkpoint is the one that waits for its Observed. Work that may change files runs alone, so there is at most one.
	Checkpoint *event.Checkpoint

	Command    *event.Command     // the slash command that is running, if any
	Hooking    bool               // the hooks of the last turn's end are running
	Background []event.Background // the commands that calls have left running, the oldest first
	// rewinding says that files may be half restored, and that the user has not been told.
	rewinding bool

	Seen     map[string]string // by path, the hash that the conversation last saw
	Spent    event.Usage       // over all replies, undone ones too
	Warned   bool              // the user has been told what a partial sandbox does not cover
	LastCall int               // the highest call ID in use

	lastTurnRecord int // the Seq of the last record that belongs to a turn
}

// Turn runs from a prompt to a reason to stop.
type Turn struct {
	Seq    int          // of its prompt
	Model  string       // that the session had then
	Queued int          // the Seq of the Queued record that it came from, or 0
	Parts  []event.Part // the prompt
	// Steps[0] is no reply of the model. It holds the reads of the files that the prompt mentions.
	Steps     []*Step
	FirstStep int // the index of the first step after the prompt or the last /continue
	StepsLeft int // until the step limit ends the turn
	End       event.End
	// PendingSteers came while the model was replying, so it has not seen them yet.
	PendingSteers []event.Steer
	Usage         event.Usage // of its last reply
	// Compaction is the last one made in the turn or after it. Undoing the turn undoes that too.
	Compaction *event.Compacted
	Hooked     *event.Hooked // what the hooks of its prompt said, or nil until they have run
	Todos      []event.Todo  // nil unless this turn wrote the list
	Reminders  int           // how often the model was reminded of the list's open items
	Stages     []string      // the prompts of a pipeline that are still to come
	Footprint  Footprint     // what it has done that an undo takes back, its sub-agents included
	Reverted   bool          // the user has put its files back, and kept it in the conversation
	PutBack    []string      // the paths that the user has put back one by one

	Shell   bool   // its prompt is the user's own command
	Schema  string // that its answer must fit, if any
	Misfits int    // answers that did not, since the prompt or the last /continue

	Requests []*Request // that wait for an answer, those of its sub-agents too
	// RefusedHosts are not asked about again, until the user says something more.
	RefusedHosts []string

	// Abridged says that some of its text is forgotten, and is only in the journal (forget.go).
	Abridged bool
	spans    []Span // that have its records
	// leastSure is the highest measure among its changes that nobody was asked about, or nil.
	leastSure *event.Entropy
}

// Step is one reply of the model and its calls.
type Step struct {
	Text, Thought []string
	Closed        bool // no more text will come
	Model         string
	Calls         []*Call
	ProviderState json.RawMessage
	Tokens        int // the size of the conversation with this reply, or 0 if the provider did not say

	// In the model's history these follow the results of the calls.
	Context []event.Context
	Nudge   string
	Steers  []event.Steer

	forgotten bool // a summary stands for it, and its text is dropped
}

// Call is a call and how far it has come.
type Call struct {
	event.Call
	// Typed says that the user has just typed this very command. Like an approval, it does not outlive a stop.
	Typed    bool
	Action   *event.Action // nil until it is prepared
	Decision permissions.Decision
	Entropy  *event.Entropy // it outlives a stop, so that a step is measured only once
	Asked    int            // the Seq of its open question, or 0
	Answer   *event.Answer
	Started  bool
	// Checkpointed says that its Checkpoint has come, which lets a watched call begin.
	Checkpointed bool
	Observed     bool // what it changed has been seen
	Result       *event.Result
	ParentCall   int    // the sub-agent that made it, or 0
	Agent        *State // the sub-agent that it started

	forgottenBytes int // of its result's text
}

// Last is the latest turn, or nil.
func (s *State) Last() *Turn {
	if len(s.Turns) == 0 {
		return nil
	}
	return s.Turns[len(s.Turns)-1]
}

// Context is the usage of the last reply that is still in the conversation.
func (s *State) Context() event.Usage {
	for _, t := range slices.Backward(s.Turns) {
		if t.Usage != (event.Usage{}) || t.Compaction != nil {
			return t.Usage
		}
	}
	return event.Usage{}
}

// Compaction is the compaction in force, or the zero value.
func (s *State) Compaction() event.Compacted {
	for _, t := range slices.Backward(s.Turns) {
		if t.Compaction != nil {
			return *t.Compaction
		}
	}
	return event.Compacted{}
}

// Told is the context that the model still has, by source. A nested source, such as the instructions of a
// subfolder, is lost with the steps that a compaction summarises, and so has to be told again.
func (s *State) Told() map[string]string {
	told := map[string]string{}
	firstKept := s.Compaction().From
	for i, t := range s.Turns {
		for j, step := range t.Steps {
			summarised := event.Position{Turn: i, Step: j}.Before(firstKept)
			for _, context := range step.Context {
				if !context.Nested || !summarised {
					told[context.Source] = context.Text
				}
			}
		}
	}
	return told
}

// Answering names the model that the running turn last had a reply from or was compacted for, or "". After a
// fallback it differs from the model of the settings.
func (s *State) Answering() string {
	t := s.Last()
	switch {
	case !s.Running:
		return ""
	case t.Compaction != nil && t.Compaction.At.Step == len(t.Steps):
		return t.Compaction.Model
	case len(t.Steps) > t.FirstStep:
		return t.LastStep().Model
	}
	return ""
}

// Busy reports whether a turn, the hooks of its end or a slash command is running.
func (s *State) Busy() bool { return s.Running || s.Hooking || s.Command != nil }

// Status is where a session stands.
type Status struct {
	Workspace   string
	Title       string
	Settings    event.Settings
	Turns       int
	Context     event.Usage  // of the last reply
	Spent       event.Usage  // over the whole session
	CanContinue bool         // /continue has a turn or a queue to go on with
	Todos       []event.Todo // the model's list
	Queue       []QueuedPrompt
	Background  []event.Background // the commands that are left running
}

// Status returns a copy that other goroutines may keep.
func (s *State) Status() Status {
	return Status{
		Workspace: s.Header.Workspace, Title: s.Title, Settings: s.Settings, Turns: len(s.Turns),
		Context: s.Context(), Spent: s.Spent, Todos: s.Todos(), Queue: slices.Clone(s.Queue),
		CanContinue: s.CanContinue() || !s.Running && len(s.Queue) > 0, Background: slices.Clone(s.Background),
	}
}

// CanContinue reports whether the last turn stopped short.
func (s *State) CanContinue() bool {
	cutRedo := s.Rewind != nil && s.Rewind.Redo // which has to be finished or reversed first
	return !s.Running && !cutRedo && s.Last() != nil && s.Last().End.Reason != event.Done && !s.Last().OnlyShell()
}

// OnlyShell reports whether the turn is the user's own command, with nothing said that the model should answer.
func (t *Turn) OnlyShell() bool { return t.Shell && len(t.Steps[0].Steers) == 0 }

// LastStep is the step that the model is writing, or has written last.
func (t *Turn) LastStep() *Step { return t.Steps[len(t.Steps)-1] }

// LastWords is the text of the latest step that has any.
func (t *Turn) LastWords() string {
	for _, step := range slices.Backward(t.Steps) {
		if words := strings.TrimSpace(strings.Join(step.Text, "")); words != "" {
			return words
		}
	}
	return ""
}

// Open lists the last step's calls that have no result, in order.
func (s *State) Open() []*Call { return s.Last().open() }

func (t *Turn) open() []*Call {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.LastStep().Calls), func(c *Call) bool { return c.Result != nil })
}

// findOpen returns the first matching call that has no result, those of sub-agents included, or nil.
func (s *State) findOpen(match func(*Call) bool) *Call {
	if s.Last() == nil {
		return nil
	}
	for _, c := range s.Last().LastStep().Calls {
		if c.Result != nil {
			continue
		}
		if match(c) {
			return c
		}
		if c.Agent == nil {
			continue
		}
		if inner := c.Agent.findOpen(match); inner != nil {
			return inner
		}
	}
	return nil
}

// openCall returns the call with an ID, or nil if it has its result already.
func (s *State) openCall(id int) *Call {
	return s.findOpen(func(c *Call) bool { return c.ID == id })
}

// Asking finds the call that waits on the question in record seq, or nil.
func (s *State) Asking(seq int) *Call {
	return s.findOpen(func(c *Call) bool { return seq != 0 && c.Asked == seq })
}

// Acted reports whether the call has started and may have changed something.
func (c *Call) Acted() bool { return c.Started && c.Action.Risk != permissions.Read }
