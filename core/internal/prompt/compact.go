package prompt

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
)

//go:embed summary.md
var summaryPrompt string

// Sizes are guessed from bytes, on the high side, until a provider has counted them.
const (
	bytesPerToken  = 3
	tokensPerImage = 1500
	tokensPerEntry = 4 // for its role and framing
)

// clearable reports whether a result is so much longer than the note in its place that removing it is worth while.
// The machine counts on this: see its shortResult.
func clearable(size, images int) bool { return size > 4*len(cleared) || images > 0 }

func tokens(entries []entry) (n int) {
	for _, e := range entries {
		size := len(e.Text) + len(e.Thought) + len(e.shortened)*len(reopenable)
		for _, c := range e.Calls {
			size += len(c.Tool) + len(c.Args)
		}
		n += tokensPerEntry + size/bytesPerToken + len(e.images)*tokensPerImage
	}
	return n
}

// Tokens estimates the size of a request with these tools.
func (c *Conversation) Tokens(tools []model.Tool) int {
	if c.countedTokens > 0 {
		return c.countedTokens + tokens(c.entries[c.countedEntries:])
	}
	size := len(c.system) + len(c.carried)
	for _, t := range c.offered(tools) {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return size/bytesPerToken + tokens(c.entries)
}

// Unseen estimates the tokens that have come since the model's last reply.
func (c *Conversation) Unseen() int {
	start := len(c.entries)
	for start > 0 && c.entries[start-1].Role != model.Assistant {
		start--
	}
	return tokens(c.entries[start:])
}

// Shortening is a compaction that is not recorded yet. There are three ways, from the mildest: clear old results,
// clip long pieces, or summarise. A summary ends between steps, so a call stays with its result.
type Shortening struct {
	event.Compacted
	old  []entry // what a summary must stand for; none if clearing or clipping is enough
	task string  // the running turn's prompt, if the summary covers it
}

// Shorten finds the mildest way to free at least need tokens of a window, or as
// many as it can. The latest fifth of the window is spared while anything else is
// left. It reports false if less than least would be freed.
//
// With a least of zero the request has been refused, so the skills in use go too, once nothing else is left.
func (c *Conversation) Shorten(window, need, least int) (Shortening, bool) {
	s, ok := c.mildest(window, max(need, 1), max(least, 1))
	if !ok && least == 0 && len(c.keptSkills) > 0 {
		s.Skills = 0
		return s, true
	}
	s.Skills = min(s.Skills, skillRoom(window))
	return s, ok
}

func (c *Conversation) mildest(window, need, least int) (Shortening, bool) {
	keep := c.startOfLatest(window / 5)

	clearing, freedByClearing := c.clearing(c.entries[:keep])
	if freedByClearing >= need {
		return clearing, true
	}
	// A single piece that takes over a fifth of the window is the trouble, and the conversation can stay.
	clipAt := window * bytesPerToken / 5
	if clipping, freed := c.clipping(clipAt); freed > 0 {
		return clipping, true
	}
	if keep < len(c.entries) && tokens(c.notYetSummarised(keep)) >= max(least, window/20) {
		return c.summarising(keep, c.entries[keep].position), true
	}
	if freedByClearing >= least {
		return clearing, true
	}
	// Only the latest steps are left, so their pieces have to get shorter.
	for clipAt /= 2; clipAt > 4*len(clipped); clipAt /= 2 {
		if clipping, freed := c.clipping(clipAt); freed >= max(need, least) {
			return clipping, true
		}
	}
	return clearing, false
}

// startOfLatest is the index of the first entry of the latest steps that fit in budget tokens. The last step
// counts whatever its size.
func (c *Conversation) startOfLatest(budget int) int {
	start := len(c.entries)
	size := 0
	for i := len(c.entries) - 1; i >= 0; i-- {
		size += tokens(c.entries[i : i+1])
		if size > budget && start < len(c.entries) {
			break
		}
		if i == 0 || c.entries[i-1].position != c.entries[i].position {
			start = i
		}
	}
	return start
}

// clipping cuts every piece so far to maxBytes, or to less if an earlier compaction did.
func (c *Conversation) clipping(maxBytes int) (s Shortening, freed int) {
	s = c.unchanged()
	s.Clip = min(maxBytes, cmp.Or(c.past.Clip, maxBytes))
	s.Clipped = c.end
	for _, e := range c.entries {
		for _, size := range e.clippable {
			freed += max(size-maxBytes-2*len(clipped), 0) / bytesPerToken
		}
	}
	return s, freed
}

// ShortenAll is a summary of everything, but for a step that still has open calls.
func (c *Conversation) ShortenAll() (Shortening, bool) {
	keep := slices.IndexFunc(c.entries, func(e entry) bool { return !e.position.Before(c.end) })
	if keep < 0 {
		keep = len(c.entries)
	}
	return c.summarising(keep, c.end), c.past.From.Before(c.end) && keep > 0
}

func (c *Conversation) unchanged() Shortening {
	s := Shortening{Compacted: c.past}
	s.Usage = event.Usage{}
	if !c.justCompacted { // within one step the room for skills only shrinks, so that compacting ends
		s.Skills = maxSkills
	}
	return s
}

// notYetSummarised is the entries before keep, without the summary that may head them.
func (c *Conversation) notYetSummarised(keep int) []entry {
	switch {
	case c.past.Summary == "" || keep == 0:
		return c.entries[:keep]
	case !c.past.From.Before(c.entries[keep].position):
		return nil
	}
	return c.entries[1:keep]
}

// clearing removes the long results among entries.
func (c *Conversation) clearing(entries []entry) (s Shortening, freed int) {
	s = c.unchanged()
	for i, e := range entries {
		isResult := e.Role == model.ToolResult && !e.isSkill
		if isResult && e.Call > c.past.Cleared && clearable(len(e.Text), len(e.images)) {
			s.Cleared = e.Call
			freed += tokens(entries[i:i+1]) - len(cleared+reopenable)/bytesPerToken
		}
	}
	return s, freed
}

// summarising has a summary stand for the entries before keep. The history goes on at from.
func (c *Conversation) summarising(keep int, from event.Position) Shortening {
	s := c.unchanged()
	s.From = from
	s.old = c.entries[:keep]
	if from.Turn == c.end.Turn && from.Step > 0 {
		s.task = c.task
	}
	return s
}

// Pieces is what a model must summarise before the shortening can be recorded, in
// pieces that each fit the window. There are none if clearing or clipping is enough.
func (s Shortening) Pieces(window int) (pieces []string) {
	const maxToolText = 1500 // bytes that are kept of a call's arguments, and of its result
	maxPiece := window * bytesPerToken * 6 / 10
	for _, e := range s.old {
		if e.Role == model.ToolResult {
			e.Text = text.Clip(e.Text, maxToolText)
		}
		words := fmt.Sprintf("## %s\n%s\n", e.Role, e.Text)
		for _, c := range e.Calls {
			words += fmt.Sprintf("Calls %s %s\n", c.Tool, text.Clip(c.Args, maxToolText))
		}
		words = text.Clip(words, maxPiece)
		if pieces == nil || len(pieces[len(pieces)-1])+len(words) > maxPiece {
			pieces = append(pieces, "")
		}
		pieces[len(pieces)-1] += words
	}
	return pieces
}

// maxSummary is in bytes: an eighth of the window.
func maxSummary(window int) int { return window * bytesPerToken / 8 }

// SummaryRequest asks for a summary of a piece together with the summary of those
// before it. It is plain text, so it needs no tools and suits any model.
func SummaryRequest(window int, earlier, piece, focus string) model.Request {
	if earlier != "" {
		piece = "## summary of what came before\n" + text.Clip(earlier, maxSummary(window)) + "\n" + piece
	}
	const format = "<conversation>\n%s</conversation>\n\nWrite the summary, in at most %d words. %s"
	ask := strings.TrimSpace(fmt.Sprintf(format, piece, min(window/20, 1500), focus))
	return model.Request{System: summaryPrompt, Messages: []model.Message{{Role: model.User, Text: ask}}}
}

// With completes the shortening with the summary. The request that is being worked on stays word for word.
func (s Shortening) With(summary string, window int) event.Compacted {
	s.Skills = min(s.Skills, skillRoom(window))
	s.Summary = text.Clip(strings.TrimSpace(summary), maxSummary(window))
	if s.task != "" {
		s.Summary += "\n\nThe user's latest request was:\n" + text.Clip(s.task, maxSummary(window))
	}
	return s.Compacted
}
