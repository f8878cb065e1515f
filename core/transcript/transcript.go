// Package transcript is the one reading of a session's records. It turns them into turns, calls, open
// questions, changed files and outcomes, and tells a View what to draw, for a live turn and a replay alike.
//
// Of tenon it imports only the vocabulary: event and permissions.
package transcript

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// Transcript is what the records so far come to. The zero value is ready for the first record, or for any prompt.
type Transcript struct {
	Seq  int       // of the last record
	Time time.Time // of the last record

	Workspace string
	Title     string
	Settings  event.Settings
	Spent     event.Usage // on every turn, undone ones too
	Turns     []*Turn     // without those that are undone

	undone     [][]*Turn        // what each redo would bring back
	restored   [][]restoredFile // by each of those undos, of the turns that it left standing
	rewinding  event.Rewind     // the last that has begun
	changed    map[string]bool  // files, since the turn was prompted or last continued
	calls      map[int]*Call    // by ID; see forgetSettled
	background *Call            // that the last news of a background command was about
	running    []*Call          // whose commands are left running
	judged     *Call            // the last that came to the gate
	reply      strings.Builder  // the text of the one that is streaming
	began      time.Time        // when the turn was prompted, or last continued
	usage      event.Usage      // since then
	command    bool             // a slash command is running

	commandName string // of the last that began
	beside      bool   // that began while a turn was running
	queued      int    // prompts that wait
}

// Turn runs from a prompt to a reason to stop.
type Turn struct {
	Number int          // from 1, among the turns that stand; the same that a fork takes
	Seq    int          // of its prompt
	Time   time.Time    // of its prompt
	Model  string       // that the session had then
	Parts  []event.Part // without the content of what they mention
	End    event.End    // zero while it runs
	Shell  bool         // it is the user's own command, which the model is not called for

	calls    []*Call      // that are not forgotten, in the order in which they were made, those of its sub-agents too
	requests []*Call      // of those
	changed  []string     // the files that its forgotten calls have changed
	todos    []event.Todo // nil unless it wrote the list
}

// Call is a call, and how far it has come.
type Call struct {
	event.Call
	Time time.Time // when it was made
	Turn *Turn

	// Seq is that of its judgement, which also names its question; it is 0 until the call has come to the
	// gate. A call that a stop left open is judged again if its turn is continued.
	Seq     int
	Judged  event.Judged
	Answer  *event.Answer
	Started bool
	Result  *event.Result
	// Observed is what it was seen to change, or its hooks were, beside the changes that its action declares.
	Observed []event.Change
	// Background is how the command stands that it has left running, if any.
	Background *event.Background

	// During, if set, says that this is a request which that call made as it ran. It is judged and answered like
	// a call, and has the same ID, but never starts and has no result.
	During *Call

	withdrawn bool // its question can no longer be answered
}

// Waiting reports whether the call is a question that can still be answered: in a turn that runs, or was interrupted.
func (c *Call) Waiting() bool {
	return c.Judged.Decision.Verdict == permissions.Ask && c.Answer == nil && c.Result == nil && !c.withdrawn
}

// QuestionKind says what the user is asked.
type QuestionKind int

// The kinds of question.
const (
	Permission QuestionKind = iota // may the call run
	Unsure                         // the entropy gate's: is this what you meant
	Plan                           // is this plan to be carried out
	Open                           // the model's own, with or without choices
)

// KindOf says what kind of question a judgement is, or would be if its verdict were to ask.
func KindOf(j event.Judged) QuestionKind {
	switch q := j.Action.Question; {
	case q == nil:
		return Permission
	case j.Entropy != nil:
		return Unsure
	case q.Plan != "":
		return Plan
	}
	return Open
}

// Read reads records, and tells view of them unless it is nil.
func Read(records iter.Seq[event.Record], view View) *Transcript {
	t := &Transcript{}
	for r := range records {
		t.Add(r, view)
	}
	return t
}

// Last is the latest turn that stands, or nil.
func (t *Transcript) Last() *Turn {
	if len(t.Turns) == 0 {
		return nil
	}
	return t.Turns[len(t.Turns)-1]
}

// Unsettled lists the calls that have no result, in no order, those of turns that were undone too.
func (t *Transcript) Unsettled() []*Call {
	return slices.DeleteFunc(slices.Collect(maps.Values(t.calls)), func(c *Call) bool { return c.Result != nil })
}

// Open lists the calls of the last turn that have come to the gate and have no result.
func (t *Transcript) Open() (open []*Call) {
	if t.Last() == nil {
		return nil
	}
	for _, c := range t.Last().calls {
		if c.Seq > 0 && c.Result == nil {
			open = append(open, c)
		}
	}
	return open
}

// Questions lists the calls and the requests that wait for an answer, the oldest question first.
func (t *Transcript) Questions() []*Call {
	if t.Last() == nil {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Concat(t.Open(), t.Last().requests), func(c *Call) bool { return !c.Waiting() })
	slices.SortFunc(waiting, func(a, b *Call) int { return a.Seq - b.Seq })
	return waiting
}

// Asked returns the call whose question the last record is, or nil.
func (t *Transcript) Asked() *Call {
	if c := t.judged; c != nil && c.Seq == t.Seq && c.Waiting() {
		return c
	}
	return nil
}

// Todos is the model's list, as the turns that stand last wrote it.
func (t *Transcript) Todos() []event.Todo {
	for _, turn := range slices.Backward(t.Turns) {
		if turn.todos != nil {
			return turn.todos
		}
	}
	return nil
}

// Changed lists the files that the call has changed, or may have if its outcome is unknown.
func (c *Call) Changed() (paths []string) {
	if c.Result == nil {
		return nil
	}
	for _, change := range c.Judged.Action.Changes {
		if _, written := c.Result.Files[change.Path]; written || c.Result.Status == event.Unknown {
			paths = append(paths, change.Path)
		}
	}
	return append(paths, changedFiles(c.Observed)...)
}

// changedFiles leaves out folders, which only come and go with their files.
func changedFiles(changes []event.Change) (paths []string) {
	for _, change := range changes {
		if !change.OnlyFolder() {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// Changed lists the files that the last turn has changed, since it was prompted or last continued.
func (t *Transcript) Changed() []string { return slices.Sorted(maps.Keys(t.changed)) }

// LastTurn knows the calls and the questions of the last turn among some records, and nothing of what came before.
func LastTurn(records iter.Seq[event.Record]) *Transcript {
	t := &Transcript{}
	for r := range records {
		t.addToLastTurn(r)
	}
	return t
}

// addToLastTurn is Add that starts over at each prompt.
func (t *Transcript) addToLastTurn(r event.Record) {
	if _, ok := r.Body.(event.Prompt); ok {
		*t = Transcript{}
	}
	t.Add(r, nil)
}

// Question returns the question in the record seq, and its call or its request if that still waits for an answer.
// That may have been asked about again since. The records must reach back to the last prompt.
func Question(records iter.Seq[event.Record], seq int) (question event.Judged, waiting *Call) {
	t := &Transcript{}
	var asked *Call
	for r := range records {
		t.addToLastTurn(r)
		if r.Seq == seq && t.Asked() != nil {
			asked = t.Asked()
			question = asked.Judged
		}
	}
	if asked == nil || asked.Turn != t.Last() || !asked.Waiting() {
		return question, nil
	}
	return question, asked
}
