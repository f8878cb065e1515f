package history

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core/internal/text"
)

// Matches is what a search has found.
type Matches struct {
	First    []Entry // as many as were asked for
	Count    int     // of all
	AllWords bool    // they hold every word of the query
}

func (m *Matches) add(e Entry, limit int) {
	m.Count++
	if len(m.First) < limit {
		m.First = append(m.First, e)
	}
}

// Search finds the entries that hold the most words of a query, in any case, and keeps up to limit of them.
// Those that hold the query as it is written come first, and then the latest do.
func (h History) Search(ctx context.Context, query string, limit int) (Matches, error) {
	phrase := strings.ToLower(strings.TrimSpace(query))
	words := wordsOf(phrase)
	most := 1
	var exact, others Matches
	for e, err := range h.Entries {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Matches{}, err
		}
		if countWords(strings.ToLower(e.Text), words) < most { // which spares most entries the masking
			continue
		}
		e.Text = h.Mask(e.Text)
		lower := strings.ToLower(e.Text)
		count := countWords(lower, words)
		if count > most {
			most = count
			others = Matches{}
		}
		switch {
		case strings.Contains(lower, phrase):
			exact.add(e, limit)
		case count == most:
			others.add(e, limit)
		}
	}
	first := slices.Concat(exact.First, others.First)
	return Matches{first[:min(len(first), limit)], exact.Count + others.Count, most >= len(words)}, nil
}

// wordsOf also splits at quotes and backslashes. Models put a phrase in quotes, and a call's JSON escapes both.
func wordsOf(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"`\\", r) })
}

func countWords(s string, words []string) (n int) {
	for _, word := range words {
		if strings.Contains(s, word) {
			n++
		}
	}
	return n
}

// Excerpt returns at most size bytes around the query, or else around the longest of its words that the entry has,
// and the offset at which they start.
func (e Entry) Excerpt(query string, size int) (excerpt string, offset int) {
	if len(e.Text) <= size {
		return e.Text, 0
	}
	words := wordsOf(query)
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	for _, wanted := range slices.Insert(words, 0, strings.TrimSpace(query)) {
		if at := regexp.MustCompile("(?i)" + regexp.QuoteMeta(text.Valid(wanted))).FindStringIndex(e.Text); at != nil {
			offset = at[0] - len(text.Tail(e.Text[:at[0]], size/3))
			break
		}
	}
	return text.Head(e.Text[offset:], size), offset
}
