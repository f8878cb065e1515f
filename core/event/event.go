// Package event is the vocabulary of a session: the records that its journal
// stores and that every front end reads. It imports only permissions.
//
// The JSON names here are the stored format, described in core/event/README.md.
package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/permissions"
)

// Record is one line of a journal. Seq counts from 1 and has no gaps.
type Record struct {
	Seq  int
	Time time.Time
	Body Body
}

// Body is one of the types in this package that have a Type method; types.go lists them.
type Body interface {
	// Type is the body's name in the journal.
	Type() string
}

// Header is the first record. It pins what a session never changes, unless its checkout is moved.
type Header struct {
	Format    int    `json:"format"`
	Workspace string `json:"workspace"`
	Parent    string `json:"parent,omitempty"` // the session that this one was forked from
	System    string `json:"system"`

	Checkout Checkout `json:"checkout,omitzero"`
	Origin   string   `json:"origin,omitempty"` // the workspace that it began in, if it has moved
}

// Settings holds from here until the next Settings record.
type Settings struct {
	Mode   permissions.Mode `json:"mode"`
	Model  string           `json:"model"`
	Effort string           `json:"effort,omitempty"`
	Dirs   []string         `json:"dirs,omitempty"`   // further roots of the workspace
	System string           `json:"system,omitempty"` // takes the place of the header's
}

// DefaultEffort is the user's name for the empty effort, which leaves it to the provider.
const DefaultEffort = "default"

// Efforts lists how hard a model can be asked to think, the least first.
func Efforts() []string { return []string{"none", "low", "medium", "high", "xhigh", "max"} }

// CheckEffort refuses an effort that is neither empty nor one that tenon knows.
func CheckEffort(effort string) error {
	all := Efforts()
	if effort == "" || slices.Contains(all, effort) {
		return nil
	}
	last := len(all) - 1
	return fmt.Errorf("there is no effort %.80q; use %s or %s", effort, strings.Join(all[:last], ", "), all[last])
}

// Title names the session. One comes before the first prompt, and the last counts.
type Title struct {
	Text   string `json:"text"`
	Chosen bool   `json:"chosen,omitempty"` // the user gave it, which may be at any time
}

// Prompt starts a turn.
type Prompt struct {
	Parts   []Part  `json:"parts"`
	Reads   []Call  `json:"reads,omitempty"` // fetch what the prompt mentions or calls for, through the gate
	Steps   int     `json:"steps"`           // the step limit
	Receipt Receipt `json:"receipt,omitzero"`
	Queued  int     `json:"queued,omitempty"` // the Seq of its Queued record, if it has waited
	// Shell says that it is the user's own command, which its one read runs. The model is not called for it.
	Shell bool `json:"shell,omitempty"`
	// Schema, if set, is the JSON Schema that the turn's answer must fit.
	Schema string `json:"schema,omitempty"`
}

// Receipt marks a message that is to be taken once, however often it is sent.
type Receipt struct {
	Key    string `json:"key"`    // the Hash of the sender's key
	Prompt string `json:"prompt"` // the Hash of what came with it
}

// Part is text, an image, or something that the user mentioned.
type Part struct {
	Text  string `json:"text,omitempty"`
	Image string `json:"image,omitempty"` // a blob
	MIME  string `json:"mime,omitempty"`
	// A mention has a Path, with the lines that are meant if not all are, or a URI.
	// Text is then its content, if that came with the prompt.
	Path string `json:"path,omitempty"`
	From int    `json:"from,omitempty"`
	To   int    `json:"to,omitempty"`
	URI  string `json:"uri,omitempty"`
}

// Source names what a part mentions, or is empty.
func (p Part) Source() string {
	if p.From > 0 {
		return fmt.Sprintf("%s:%d-%d", p.Path, p.From, p.To)
	}
	return p.Path + p.URI
}

// Steer is what the user said while a turn ran. The model is told at its next
// step, and the turn is not done before that.
type Steer struct {
	Parts   []Part  `json:"parts"`
	Receipt Receipt `json:"receipt,omitzero"`
}

// Command begins a slash command. The model never sees it.
type Command struct {
	Text string `json:"text"` // as the user typed it
	// Name is the command's, without the slash. A stored command with none has no CommandEnd.
	Name    string  `json:"name,omitempty"`
	Receipt Receipt `json:"receipt,omitzero"`
}

// CommandEnd ends a slash command as Done, Failed, Cancelled or Interrupted.
// One that failed has an Error, unless a Notice before this has said why.
type CommandEnd End

// Continue takes up the last turn where it stopped.
type Continue struct {
	Steps int `json:"steps"` // a fresh step limit
}

// Text is a piece of the model's reply, as it streamed.
type Text struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
}

// Reply completes the model's reply. Its text is in the Text records before it.
type Reply struct {
	Model string `json:"model,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
	// ProviderState is what the provider wants back with the reply, such as signed thinking.
	ProviderState json.RawMessage `json:"echo,omitempty"`
}

// Usage is what one reply took.
type Usage struct {
	Input      int     `json:"input"`  // tokens, the cached ones included
	Output     int     `json:"output"` // tokens, those of thought included
	CacheRead  int     `json:"cache_read,omitempty"`
	CacheWrite int     `json:"cache_write,omitempty"`
	Window     int     `json:"window,omitempty"` // tokens that the model can hold
	Cost       float64 `json:"cost,omitempty"`   // US dollars; zero if free or unknown
}

// Plus is what two replies took together. A sum has no window.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:      u.Input + v.Input,
		Output:     u.Output + v.Output,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Cost:       u.Cost + v.Cost,
	}
}

// Spent is what a model took for something besides a reply.
type Spent struct {
	On    string `json:"on"`
	Usage Usage  `json:"usage"`
}

// UsageOf is the usage that a record adds to its session's.
func UsageOf(body Body) Usage {
	switch b := body.(type) {
	case Reply:
		return b.Usage
	case Compacted:
		return b.Usage
	case Spent:
		return b.Usage
	case Sub:
		return UsageOf(b.Body)
	}
	return Usage{}
}

// Reason is why a turn stopped.
type Reason string

// The reasons. A turn that stopped for any but Done can be continued.
const (
	Done        Reason = "done"
	Cancelled   Reason = "cancelled"
	Interrupted Reason = "interrupted" // tenon exited or was killed
	Failed      Reason = "failed"
	StepLimit   Reason = "step_limit"
	OutputLimit Reason = "output_limit"
	Looping     Reason = "looping" // the model kept repeating itself
)

// End stops a turn. Its calls that have no result have changed nothing, and
// start again from the gate if the turn is continued.
type End struct {
	Reason Reason `json:"reason"`
	Error  string `json:"error,omitempty"`
	// RetryAt is when a model's server has said that it will answer again, in Unix seconds.
	RetryAt int64 `json:"retry_at,omitempty"`
	SignIn  bool  `json:"sign_in,omitempty"` // the model's server has refused the key
}

// Notice is tenon speaking to the user. The model never sees it.
type Notice struct {
	Text       string `json:"text"`
	Unfinished bool   `json:"unfinished,omitempty"` // the slash command that it speaks of has work left
	// Retrying says that it is plain text about a model being asked again, for a sub-agent or a command.
	Retrying bool `json:"retrying,omitempty"`
	// Gap says that it is not in the journal, but stands for records that could not be read back from there.
	Gap bool `json:"-"`
}

// Context is something that the model is told from here on, such as the date or
// an AGENTS.md. It takes the place of an earlier one from the same source.
type Context struct {
	Source string `json:"source"`
	Text   string `json:"text"`
	// Nested says that it is for one folder or one moment, and never joins the system prompt.
	// It goes when its step is summarised.
	Nested bool `json:"nested,omitempty"`
}

// Retry tells the user that the model is being asked again. The text of the
// attempt before it is no part of the conversation.
type Retry struct {
	Text string `json:"text"`
}

// Compacted shortens what the model is sent, and takes the place of an earlier one.
// The records that it stands for stay in the journal.
type Compacted struct {
	Cleared int      `json:"cleared,omitempty"` // long results of the calls up to this ID are left out
	From    Position `json:"from,omitzero"`     // all before this is left out
	Summary string   `json:"summary,omitempty"` // and this stands for it
	// Each result, mention and nested context before Clipped is cut to Clip bytes.
	Clip    int      `json:"clip,omitempty"`
	Clipped Position `json:"clipped,omitzero"`
	// Skills is how many bytes of the skills in use stay whole, whatever else is left out.
	Skills int      `json:"skills,omitempty"`
	Model  string   `json:"model,omitempty"` // that it was made for
	At     Position `json:"at"`              // where the conversation ended when it was made
	Usage  Usage    `json:"usage,omitzero"`
}

// Position is a step of a turn, both counted from 0. Step 0 is the prompt.
type Position struct {
	Turn int `json:"turn"`
	Step int `json:"step"`
}

// Before reports whether p comes first.
func (p Position) Before(other Position) bool {
	return p.Turn < other.Turn || p.Turn == other.Turn && p.Step < other.Step
}

// Nudge is tenon speaking to the model, at the end of a step.
type Nudge struct {
	Text   string `json:"text"`
	Stage  bool   `json:"stage,omitempty"`  // it is the next of an action's Stages
	Misfit bool   `json:"misfit,omitempty"` // it says why the answer does not fit the prompt's Schema
}

// Hooking is the intent to run the hooks of a turn's end. It is written only if there are any.
type Hooking struct{}

// Hooked says that the hooks of a turn's start have run, or after Hooking that those
// of its end have run or been stopped. What the first told the model joins the prompt.
type Hooked struct {
	Told []Context `json:"told,omitempty"`
}
