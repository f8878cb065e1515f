package history

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/core"
)

// Query picks calls. A field that is zero picks all.
type Query struct {
	Texts        []string // each must be somewhere in the call, in any case
	Tool, Status string
	Workspace    string
	Since        time.Time
	Limit        int
	// Slow, if set, is told when the search has to index many more sessions first.
	Slow func(sessions int)
}

func (q Query) passesOver(s core.Summary) bool {
	return endsBefore(s, q.Since) || q.Workspace != "" && !s.In(q.Workspace)
}

func (q Query) run(ctx context.Context, db *sql.DB, sessions []core.Summary) (found Found, err error) {
	faults, err := pairs[string, string](ctx, db, "SELECT id, fault FROM sessions WHERE fault != ''")
	if err != nil {
		return found, err
	}
	found.Faults = slices.Sorted(maps.Values(faults))
	workspaces := map[string]string{}
	for _, s := range sessions {
		workspaces[s.ID] = s.Workspace
	}
	// The plus keeps SQLite on the index by time, so that it sorts nothing and can stop at the limit.
	query, args := `SELECT session, id, time, tool, status, title, args, result FROM calls WHERE time >= ? AND ? IN ('', tool) AND ? IN ('', status)`,
		[]any{q.Since.UnixMilli(), q.Tool, q.Status}
	if match := q.trigrams(); match != "" {
		query, args = query+` AND +key IN (SELECT rowid FROM trigrams WHERE trigrams MATCH ?)`, append(args, match)
	}
	rows, err := db.QueryContext(ctx, query+` ORDER BY time DESC, id DESC`, args...)
	if err != nil {
		return found, err
	}
	defer rows.Close()
	for (q.Limit == 0 || len(found.Calls) < q.Limit) && rows.Next() {
		var c Call
		var at int64
		if err := rows.Scan(&c.Session, &c.ID, &at, &c.Tool, &c.Status, &c.Title, &c.Args, &c.Result); err != nil {
			return found, err
		}
		if workspace, ok := workspaces[c.Session]; ok && q.matches(c.text()) {
			c.Workspace, c.Time = workspace, time.UnixMilli(at).UTC()
			found.Calls = append(found.Calls, c)
		}
	}
	return found, rows.Err()
}

func (q Query) matches(text string) bool {
	return !slices.ContainsFunc(q.Texts, func(want string) bool { return !strings.Contains(text, fold(want)) })
}

// words lists once each run of letters and digits that has a trigram. Indexing
// only those takes a fraction of the time, and narrows a search nearly as far.
func words(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	all = slices.DeleteFunc(all, func(word string) bool { return len(word) < 3 })
	slices.Sort(all)
	return slices.Compact(all)
}

// trigrams is an FTS5 query of quoted letters and digits alone, so nothing that was typed is syntax.
func (q Query) trigrams() string {
	const most = 64 // more would narrow nothing further
	var quoted []string
	for _, word := range words(fold(strings.Join(q.Texts, " "))) {
		for runes := []rune(word); len(runes) >= 3 && len(quoted) < most; runes = runes[1:] {
			quoted = append(quoted, `"`+string(runes[:3])+`"`)
		}
	}
	return strings.Join(quoted, " ")
}

// Excerpt is the part of a line of c's arguments or result that holds what its title does not, or "".
func (q Query) Excerpt(c Call) string {
	for _, want := range q.Texts {
		if want = fold(want); strings.Contains(fold(c.Tool+"\n"+c.Title), want) {
			continue
		}
		for line := range strings.Lines(c.Args + "\n" + c.Result) {
			if before, _, ok := strings.Cut(fold(line), want); ok {
				if from := len([]rune(before)) - 24; from > 0 { // folding keeps the count of runes
					return "…" + string([]rune(line)[from:])
				}
				return line
			}
		}
	}
	return ""
}
