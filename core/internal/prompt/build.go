package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/history"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
)

// builder walks the state once, and adds to a conversation.
type builder struct {
	*Conversation
	workspace string
	at        event.Position // of the step that is being added
	// standing is the context that joins the system prompt: what was there from the start, or at a step that has
	// been summarised away.
	standing []event.Context
	opening  event.Position // of the first prompt that the model was called for

	// These belong to the entry that will be added next.
	clippable []int
	images    []image
	shortened []string
}

// Build reads the state, and does no I/O. Blobs is where a request will fetch its images.
func Build(s *machine.State, blobs Blobs) *Conversation {
	c := &Conversation{blobs: blobs, system: systemPrompt(s), effort: s.Settings.Effort, past: s.Compaction()}
	c.keptSkills, c.carried = keepSkills(s, c.past)
	c.justCompacted = s.Last() != nil && c.past.At == event.Position{Turn: len(s.Turns) - 1, Step: len(s.Last().Steps)}
	b := builder{Conversation: c, workspace: s.Header.Workspace}
	b.opening.Turn = slices.IndexFunc(s.Turns, func(t *machine.Turn) bool { return !t.OnlyShell() })
	if c.past.Summary != "" {
		b.addUser("[The conversation so far was replaced by this summary, to make room.]\n\n" + c.past.Summary)
	}
	for i, t := range s.Turns {
		c.task = Typed(t.Parts)
		for j, step := range t.Steps {
			b.at = event.Position{Turn: i, Step: j}
			b.addStep(t, step)
		}
	}
	for _, context := range b.standing {
		c.system += block("context", context.Source, context.Text)
	}
	c.standing = b.standing
	b.endOnUser()
	return c
}

func systemPrompt(s *machine.State) string {
	system := strings.TrimSpace(cmp.Or(s.Settings.System, s.Header.System))
	system += "\n\nWorkspace: " + s.Header.Workspace
	if origin := s.Header.Origin; origin != "" && origin != s.Header.Workspace {
		system += "\nIt has been moved there from " + origin
	}
	if len(s.Settings.Dirs) > 0 {
		system += "\nAlso in the workspace: " + strings.Join(s.Settings.Dirs, ", ")
	}
	if s.ParentCall != 0 {
		system += "\n\n" + subAgent + "\n\n" + s.Role.Role
	}
	return system
}

// summarised reports whether a summary stands for the step that is being added.
func (b *builder) summarised() bool { return b.at.Before(b.past.From) }

func (b *builder) addStep(t *machine.Turn, step *machine.Step) {
	b.end = b.at
	hasOpenCalls := slices.ContainsFunc(step.Calls, func(c *machine.Call) bool { return c.Result == nil })
	if !hasOpenCalls {
		b.end.Step++
	}
	switch {
	case b.summarised():
	case b.at.Step == 0:
		b.addPrompt(t)
	default:
		b.addReply(step)
		b.addNudge(step.Nudge)
	}
	for i, steer := range step.Steers {
		b.task += "\n\n" + Typed(steer.Parts)
		if !b.summarised() {
			b.addParts(steerID(b.at, i), steer.Parts, nil)
		}
	}
	for _, context := range step.Context {
		b.addContext(context)
	}
}

func (b *builder) addContext(context event.Context) {
	// Shown an absolute path here, a small model copies it into its calls.
	context.Source = strings.TrimPrefix(context.Source, b.workspace+string(filepath.Separator))
	switch {
	case context.Nested && b.summarised(): // it is told again when a call next touches its folder
	case context.Nested:
		b.endOnUser() // first, so that the piece is counted with the entry that holds it
		b.remark(block("context", context.Source, b.piece("", context.Text)))
	case b.summarised() || b.at == b.opening:
		b.standing = slices.DeleteFunc(b.standing, func(old event.Context) bool { return old.Source == context.Source })
		b.standing = append(b.standing, context)
	default:
		b.remark(block("context", context.Source, context.Text))
	}
}

func (b *builder) addPrompt(t *machine.Turn) {
	if len(b.entries) == 1 && b.past.Summary != "" { // some chat templates insist that the two sides take turns
		b.add(model.Message{Role: model.Assistant, Text: "I will go on from that summary."}, "")
	}
	b.addParts(promptID(b.at.Turn), t.Parts, t.Steps[0].Calls)
	if t.Shell {
		b.remark(ranByUser)
	}
	if t.Schema != "" {
		b.remark(fmt.Sprintf(answerInJSON, t.Schema))
	}
	if t.Hooked == nil {
		return
	}
	for _, told := range t.Hooked.Told {
		b.remark(block("context", told.Source, b.piece("", told.Text)))
	}
}

// addParts adds a message of the user's, with what it mentions and what the reads of those returned.
func (b *builder) addParts(id string, parts []event.Part, reads []*machine.Call) {
	var attached strings.Builder
	for _, part := range parts {
		if part.Image != "" {
			b.images = append(b.images, image{part, id})
		} else if part.Source() != "" && part.Text != "" {
			attached.WriteString(block("mention", part.Source(), b.piece(id, part.Text)))
		}
	}
	for _, c := range reads {
		var args struct{ Path, Command string }
		_ = json.Unmarshal([]byte(c.Args), &args) // tenon wrote them
		attached.WriteString(block("mention", cmp.Or(args.Path, args.Command, c.Tool), b.resultText(c)))
	}
	b.addUser(Typed(parts) + attached.String())
}

// addReply adds a reply of the model's, and the result of each of its calls.
func (b *builder) addReply(step *machine.Step) {
	reply := model.Message{
		Role:          model.Assistant,
		Text:          strings.Join(step.Text, ""),
		Thought:       strings.Join(step.Thought, ""),
		ProviderState: step.ProviderState,
	}
	if strings.TrimSpace(reply.Text) == "" && len(step.Calls) == 0 {
		return // providers refuse an empty message
	}
	for _, c := range step.Calls {
		call := c.Call
		if !isJSONObject(call.Args) { // providers refuse the whole history for such a call
			call.Args = "{}"
		}
		reply.Calls = append(reply.Calls, call)
	}
	b.endOnUser()
	b.add(reply, step.Model)
	if step.Tokens > 0 && !b.at.Before(b.past.At) { // a count from before the last compaction is too high
		b.countedTokens = step.Tokens
		b.countedEntries = len(b.entries)
	}
	for _, c := range step.Calls {
		failed := c.Result == nil || c.Result.Status != event.OK
		b.add(model.Message{Role: model.ToolResult, Call: c.ID, Failed: failed, Text: b.resultText(c)}, "")
		b.entries[len(b.entries)-1].isSkill = c.LoadsSkill()
	}
}

func isJSONObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}

// resultText is what the model is told of a call. The result's images go with the next entry.
func (b *builder) resultText(c *machine.Call) string {
	r := c.Result
	if r == nil {
		return machine.ToldUnknown
	}
	if slices.Contains(b.keptSkills, c.ID) {
		return defused(r.Text)
	}
	id := resultID(c.ID)
	if c.Tool == history.ToolName { // the history has no searches
		id = ""
	}
	if c.ID <= b.past.Cleared && clearable(c.ResultSize(), len(r.Images)) {
		b.noteShortened(id)
		if r.Status == event.Unknown {
			return cleared + "\n" + machine.ToldUnknown
		}
		return cleared
	}
	for _, part := range r.Images {
		b.images = append(b.images, image{part, id})
	}
	if r.Status == event.Error {
		return "Error: " + b.piece(id, r.Text)
	}
	return b.piece(id, r.Text)
}

func (b *builder) addNudge(words string) {
	switch {
	case words == "":
	case b.endsOnModel():
		b.addUser("[tenon: " + words + "]")
	default:
		b.remark("\n\n[tenon: " + words + "]")
	}
}

// remark adds tenon's words to the end of what the model is to answer.
func (b *builder) remark(words string) {
	b.endOnUser()
	if len(b.entries) == 0 {
		return
	}
	last := &b.entries[len(b.entries)-1]
	last.Text += words
	last.clippable = append(last.clippable, b.clippable...)
	b.clippable = nil
}

// endOnUser makes sure that it is the model's turn to speak.
func (b *builder) endOnUser() {
	if b.endsOnModel() {
		b.addUser(goOn)
	}
}

func (b *builder) endsOnModel() bool {
	return len(b.entries) > 0 && b.entries[len(b.entries)-1].Role == model.Assistant
}

func (b *builder) addUser(words string) { b.add(model.Message{Role: model.User, Text: words}, "") }

func (b *builder) add(m model.Message, author string) {
	b.entries = append(b.entries, entry{
		Message: m, images: b.images, shortened: b.shortened, author: author, position: b.at, clippable: b.clippable,
	})
	b.shortened = nil
	b.clippable = nil
	b.images = nil
}

// piece prepares text that the model did not write and the user did not type, for the next entry. It may be
// clipped, and cannot pass for tenon's own words. ID names it in the history, if it is there.
func (b *builder) piece(id, whole string) string {
	if b.at.Before(b.past.Clipped) && len(whole) > b.past.Clip+len(clipped) {
		whole = text.Clip(whole, b.past.Clip) + clipped
		b.noteShortened(id)
	}
	b.clippable = append(b.clippable, len(whole))
	return defused(whole)
}

func (b *builder) noteShortened(id string) { b.shortened = withID(b.shortened, id) }

// defused is text that cannot pass for a context block.
func defused(s string) string {
	return strings.ReplaceAll(s, "\n<context source=", "\n&lt;context source=")
}

func block(tag, source, content string) string {
	return fmt.Sprintf("\n\n<%s source=%q>\n%s\n</%[1]s>", tag, source, strings.TrimSuffix(content, "\n"))
}
