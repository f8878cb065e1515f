package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxNotesPerTerm = 500 // of one word, the latest notes that are looked at
	shortlist       = 48  // notes that each way of searching puts forward, besides those asked for

	searchEmbedTimeout = 10 * time.Second // for the embedding server, when a search was asked for
)

// Found is what a search gives.
type Found struct {
	Notes    []Note // the best first
	EmbedErr error  // with the embedding model, for which the search was by words alone

	embedded bool // the model answered
}

// Search finds at most limit notes. It first embeds as many as it can of those that have no vector yet.
func (st Store) Search(ctx context.Context, query string, limit int) (Found, error) {
	return st.search(ctx, query, limit, func() ([]float32, error) {
		filling, cancel := context.WithTimeout(ctx, searchEmbedTimeout)
		defer cancel()
		if err := st.embedMissing(filling); err != nil && filling.Err() == nil {
			return nil, err
		}
		return st.embedQuery(ctx, query, searchEmbedTimeout)
	})
}

// search calls embed, if that is set, only when there are notes and a model for them.
func (st Store) search(ctx context.Context, query string, limit int, embed func() ([]float32, error)) (Found, error) {
	var found Found
	var vector []float32
	if st.Embedding != "" && embed != nil {
		var hasNotes bool
		err := st.read(ctx, func(t *tx) { hasNotes = one[bool](t, "SELECT 1 FROM notes LIMIT 1") })
		if !hasNotes {
			return found, err
		}
		vector, found.EmbedErr = embed()
		found.embedded = vector != nil
	}
	err := st.read(ctx, func(t *tx) {
		if size := t.space(st.Embedding).size; vector != nil && size != 0 && size != len(vector) {
			found.EmbedErr = errResized
		}
		byWords := t.byWords(terms(query))
		byMeaning := t.byMeaning(st.Embedding, vector)
		ids := append(best(byWords, shortlist+limit), best(byMeaning, shortlist+limit)...)
		found.Notes = t.notes("WHERE id"+inList, list(ids))
		for i, n := range found.Notes {
			found.Notes[i].Match = 1 - (1-byWords[n.ID])*(1-byMeaning[n.ID]) // either is evidence
		}
	})
	rank := func(n Note) float64 { return n.Match * (1 + n.Score) } // so age can halve it
	slices.SortFunc(found.Notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.ID, a.ID))
	})
	found.Notes = found.Notes[:min(limit, len(found.Notes))]
	return found, err
}

// byWords gives each note that has any of the terms a match from 0 to 1. A term counts
// for more the fewer notes have it. FTS5's own BM25 is near zero for every term while
// there are few notes, so it cannot say whether a note is worth a place in a turn.
func (t *tx) byWords(terms []string) map[int64]float64 {
	// For each term, the IDs of the notes that have it. A term is letters and digits alone, so in quotes it is no syntax.
	const query = `SELECT (SELECT coalesce(group_concat(rowid, ' '), '')
			FROM (SELECT rowid FROM words WHERE words MATCH '"' || term.value || '"' ORDER BY rowid DESC LIMIT ?))
		FROM json_each(?) AS term`
	total := one[float64](t, "SELECT count(*) FROM notes")
	quoted, _ := json.Marshal(append([]string{}, terms...)) // strings
	sums := make(map[int64]float64, maxNotesPerTerm)
	var ids string
	t.each(query, []any{maxNotesPerTerm, string(quoted)}, []any{&ids}, func() {
		weight := math.Log1p(total/float64(strings.Count(ids, " ")+1)) / math.Log1p(total)
		for text := range strings.FieldsSeq(ids) {
			id, _ := strconv.ParseInt(text, 10, 64) // SQLite wrote it
			sums[id] += weight
		}
	})
	half := float64(min(len(terms), 6)) / 3 // the sum that is half a match: a third of the terms, or two
	for id, sum := range sums {
		sums[id] = sum / (sum + half)
	}
	return sums
}

// best is the n IDs with the highest values, and among equal values the latest.
func best(values map[int64]float64, n int) []int64 {
	ids := slices.SortedFunc(maps.Keys(values), func(a, b int64) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(b, a))
	})
	return ids[:min(n, len(ids))]
}
