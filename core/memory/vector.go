package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
)

const (
	maxSize       = 8192 // numbers in a vector
	batch         = 32   // notes in a request
	minSimilarity = 0.2  // below this, likeness is chance
)

// Models differ in how alike they find texts that have nothing in common: from near 0 to
// over 0.7. These are embedded once to learn that floor, and likeness is counted from it.
var unrelated = []string{
	"The parser rejects trailing commas.", "Invoices go out on the first Monday.",
	"She prefers a dark colour scheme.", "Which port does the staging database use?",
}

// space is the vectors of one model.
type space struct {
	id, size int
	floor    float64
}

func (t *tx) space(name string) (s space) {
	t.each("SELECT id, size, floor FROM spaces WHERE model = ?", []any{name}, []any{&s.id, &s.size, &s.floor}, nil)
	return s
}

// embed returns a vector for each text, all of one size.
func (st Store) embed(ctx context.Context, texts []string) ([][]float32, error) {
	ask := func(bytes int) ([][]float32, error) {
		sent := make([]string, len(texts))
		for i, whole := range texts {
			sent[i] = text.Head(st.m.Secrets.Mask(whole), bytes)
		}
		return st.m.Embed(ctx, st.Embedding, sent)
	}
	vectors, err := ask(maxNote)
	someAreLong := slices.ContainsFunc(texts, func(text string) bool { return len(text) > maxNote/4 })
	if someAreLong && mayMeanTooLong(err) {
		vectors, err = ask(maxNote / 4)
	}
	if err != nil {
		return nil, err
	}
	badSize := func(v []float32) bool { return len(v) == 0 || len(v) > maxSize || len(v) != len(vectors[0]) }
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, badSize) {
		return nil, fmt.Errorf("its answer is not one vector of 1 to %d numbers for each text", maxSize)
	}
	return vectors, nil
}

// mayMeanTooLong is broad, because servers have no one way to say that a text is too long.
func mayMeanTooLong(err error) bool {
	e, ok := errors.AsType[*model.Error](err)
	return ok && slices.Contains([]model.Fault{model.Overflow, model.Refused, model.Transient}, e.Fault)
}

// embedQuery lets a late request run on, since a local server would stop loading the model if it were dropped.
func (st Store) embedQuery(ctx context.Context, query string, timeout time.Duration) ([]float32, error) {
	return within(ctx, timeout, func() ([]float32, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		vectors, err := st.embed(ctx, []string{query})
		if err != nil {
			return nil, err
		}
		return vectors[0], nil
	})
}

// embedMissing embeds the notes that lack a vector, in order, so those are always the latest.
// What it has stored stays if ctx ends.
func (st Store) embedMissing(ctx context.Context) error {
	for st.Embedding != "" && !st.m.DryRun {
		var s space
		var notes []Note
		err := st.read(ctx, func(t *tx) {
			const lacking = "WHERE id > (SELECT coalesce(max(note), 0) FROM vectors WHERE space = ?2) ORDER BY id LIMIT ?3"
			s = t.space(st.Embedding)
			notes = t.notes(lacking, s.id, batch)
		})
		if len(notes) == 0 {
			return err
		}
		var texts []string
		for _, n := range notes {
			texts = append(texts, n.Text)
		}
		if s.id == 0 {
			texts = append(texts, unrelated...)
		}
		vectors, err := st.embed(ctx, texts)
		if err != nil {
			return err
		}
		if s.id != 0 && len(vectors[0]) != s.size {
			return errResized
		}
		if err := st.write(ctx, func(t *tx) { t.keepVectors(st.Embedding, idsOf(notes), vectors) }); err != nil {
			return err
		}
	}
	return nil
}

var errResized = errors.New("its vectors are of another size than those stored under its name; " +
	"give the new model a name of its own")

// keepVectors takes those of the notes, followed by those of the unrelated texts if the model is new.
func (t *tx) keepVectors(name string, ids []int64, vectors [][]float32) {
	if rest := vectors[len(ids):]; len(rest) > 0 {
		var sum, pairs float64
		for i := range rest {
			for _, other := range rest[:i] {
				sum += cosine(rest[i], pack(other))
				pairs++
			}
		}
		floor := min(max(sum/pairs, 0), 0.95)
		t.exec("INSERT OR IGNORE INTO spaces VALUES (NULL, ?, ?, ?)", name, len(vectors[0]), floor)
	}
	s := t.space(name)
	for i, id := range ids { // a note may have been forgotten meanwhile
		const insert = "INSERT INTO vectors SELECT ?, id, ? FROM notes WHERE id = ? ON CONFLICT DO NOTHING"
		t.exec(insert, s.id, pack(vectors[i]), id)
	}
}

// pack keeps a vector's direction in a signed byte for each number.
func pack(v []float32) []byte {
	largest := math.SmallestNonzeroFloat32
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	packed := make([]byte, len(v))
	for i, x := range v {
		packed[i] = byte(int8(math.Round(float64(x) / largest * 127)))
	}
	return packed
}

func cosine(v []float32, packed []byte) float64 {
	var dot, a, b float64
	for i, p := range packed[:min(len(packed), len(v))] {
		x, y := float64(v[i]), float64(int8(p))
		dot += x * y
		a += x * x
		b += y * y
	}
	if a*b == 0 {
		return 0
	}
	return dot / math.Sqrt(a*b)
}

// byMeaning gives a match from 0 to 1 to each note that is like the query.
func (t *tx) byMeaning(name string, query []float32) map[int64]float64 {
	if query == nil {
		return nil
	}
	s := t.space(name)
	if s.size != len(query) {
		return nil
	}
	var id int64
	var packed sql.RawBytes
	matches := map[int64]float64{}
	t.each("SELECT note, vector FROM vectors WHERE space = ?", []any{s.id}, []any{&id, &packed}, func() {
		if similarity := (cosine(query, packed) - s.floor) / (1 - s.floor); similarity >= minSimilarity {
			matches[id] = min(similarity, 1)
		}
	})
	return matches
}
