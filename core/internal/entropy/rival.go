package entropy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
)

// Much of what a model might have written is no other reading of the request, but a slip: a name
// that nothing has, or a move of a file onto itself. Slips weigh as much on clear requests as doubt
// does on unclear ones, so a branch counts only if it leads to something that the user could mean.

// Text is what a reply was an answer to.
type Text struct {
	Known string // the conversation, whose words are the names that a model may choose among
	Said  string // the user's own words in this turn
}

// vocabulary is the words of a Text, sorted.
type vocabulary struct{ known, said []string }

func (s *Scale) words(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`:,;()[]<>", r) })
	for i, word := range words {
		words[i] = s.plain(strings.TrimLeft(strings.TrimRight(word, ".!?"), "@"))
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// branch is a way off a reply's path, where a span that spells whole begins with value instead.
type branch struct {
	span
	whole, value string
	closed       bool // nothing follows the value
}

// cut parts the value before its last word.
func (b branch) cut() (head, begun string) {
	at := strings.LastIndexByte(b.value, ' ') + 1
	return b.value[:at], b.value[at:]
}

// leadsTo keeps the words that a branch which has begun so could go on to.
func (b branch) leadsTo(begun string, words []string) (found []string) {
	for _, word := range words {
		if word == begun || !b.closed && strings.HasPrefix(word, begun) {
			found = append(found, word)
		}
	}
	return found
}

// rejoins reports whether a branch only cuts the same text in other places, or begins another way to spell a path.
func (s *Scale) rejoins(b branch) bool {
	if b.closed {
		return b.value == b.whole
	}
	_, begun := b.cut()
	return strings.HasPrefix(b.whole, b.value) || strings.Trim(begun, "./") == "" || strings.HasPrefix(begun, "/") && strings.HasPrefix(s.Workspace, begun)
}

// rival names the action that a branch leads to. It is empty if there is none.
func (s *Scale) rival(calls [][]string, b branch, v vocabulary) string {
	calls = slices.Clone(calls)
	if b.part > 0 {
		calls[b.call] = s.otherTarget(calls[b.call], b, v)
	} else if t := s.otherTool(b); t != nil && t.Name == "ask_user" {
		return Nothing
	} else if t == nil || !s.changes(t.Name) || t.Kind == event.KindEdit && tool.Find(s.Tools, calls[b.call][0]).Kind == event.KindEdit {
		return "" // it looks further, or is another way to change a file, and there is no telling which file
	} else {
		calls[b.call] = []string{t.Name, "…"}
	}
	if calls[b.call] == nil {
		return ""
	}
	return s.spell(calls)
}

func (s *Scale) otherTool(b branch) *tool.Tool {
	for _, t := range s.Tools {
		if b.leadsTo(b.value, []string{t.Name}) != nil {
			return t
		}
	}
	return nil
}

// otherTarget is the call as the branch would aim it, or nil. A word that the user spelt out
// is no guess, so only another that they spelt out is its rival.
func (s *Scale) otherTarget(call []string, b branch, v vocabulary) []string {
	head, begun := b.cut()
	own, _, _ := strings.Cut(strings.TrimPrefix(b.whole, head), " ")
	own, words := s.plain(own), v.known
	if slices.Contains(v.said, own) {
		words = v.said
	}
	pathLike := func(word string) bool { return strings.ContainsAny(word, "./") }
	words = slices.DeleteFunc(b.leadsTo(s.plain(begun), words), func(word string) bool {
		return word == "" || word == own && !b.closed || pathLike(own) && !pathLike(word) ||
			slices.ContainsFunc(slices.Concat(call[1:b.part], call[b.part+1:]), func(other string) bool { return s.plain(other) == word })
	})
	if len(words) == 0 {
		return nil
	}
	call = slices.Clone(call)
	if call[b.part] = head + words[0]; len(words) > 1 {
		call[b.part] = b.value + "…"
	}
	return call
}
