// Package redact masks secrets in a copy of a journal that leaves it, such as an export. The model's
// own text and the snapshots of files may hold some. Of the core it imports only event and text.
package redact

import (
	"encoding/json"
	"iter"
	"reflect"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/permissions/secret"
)

// Records masks a whole session's records in place, and leaves out what they hold of secret files.
func Records(m *secret.Masker, records []event.Record) {
	var survey Survey
	for _, r := range records {
		survey.Add(r)
	}
	survey.Mask(m, records)
}

// Masked is Records for a session that has been surveyed, and that comes in batches, which it changes.
// It holds one step at a time, since no stream of text or of output goes on past a reply or a turn's end.
func (s *Survey) Masked(m *secret.Masker, batches iter.Seq[[]event.Record]) iter.Seq[event.Record] {
	return func(yield func(event.Record) bool) {
		var step []event.Record
		flush := func() (goOn bool) {
			s.Mask(m, step)
			for _, r := range step {
				if !yield(r) {
					return false
				}
			}
			step = step[:0]
			return true
		}
		for records := range batches {
			for _, r := range records {
				step = append(step, r)
				if endsStreams(r.Body) && !flush() {
					return
				}
			}
		}
		flush()
	}
}

func endsStreams(body event.Body) bool {
	switch body.(type) {
	case event.Reply, event.End:
		return true
	}
	return false
}

// Mask is Records for some whole steps of a session that has been surveyed.
func (s *Survey) Mask(m *secret.Masker, records []event.Record) {
	s.leaveOutFiles(records)
	joinSplit(m, records)
	Strings(records, func(s string) string { return mask(m, s) })
}

// joinSplit joins each stream that holds a secret into its first record, and empties the others.
// A secret may be split over two records, and neither half would be masked alone.
func joinSplit(m *secret.Masker, records []event.Record) {
	// A stream is the output of one call, or the text or the thoughts of one step.
	type stream struct {
		output     bool
		step, call int
		thought    bool
	}
	indexes := map[stream][]int{}
	pieces := map[stream][]string{}
	add := func(s stream, index int, piece string) {
		indexes[s] = append(indexes[s], index)
		pieces[s] = append(pieces[s], piece)
	}
	step := 0
	for i, r := range records {
		switch b := r.Body.(type) {
		case event.Text:
			add(stream{step: step, thought: b.Thought}, i, b.Text)
		case event.Output:
			add(stream{output: true, call: b.Call}, i, b.Text)
		case event.Reply, event.Retry, event.End:
			step++
		}
	}
	for s := range indexes {
		whole := strings.Join(pieces[s], "")
		if len(indexes[s]) == 1 || mask(m, whole) == whole {
			continue
		}
		for _, i := range indexes[s] {
			if s.output {
				records[i].Body = event.Output{Call: s.call, Text: whole}
			} else {
				records[i].Body = event.Text{Text: whole, Thought: s.thought}
			}
			whole = ""
		}
	}
}

// mask hides the secrets of a text. In JSON, whole or cut off, it also finds those that escapes conceal.
func mask(m *secret.Masker, s string) string {
	if start := strings.TrimSpace(s); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		s = rewriteLiterals(s, func(s string) string { return mask(m, s) })
	}
	return m.Mask(s)
}

// rewriteLiterals applies f to those strings of a JSON text that hold an escape, and keeps every other byte.
func rewriteLiterals(source string, f func(string) string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(source, `"`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := 0
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		end = min(end, len(rest))
		literal := rest[:end]
		closing := rest[end:min(end+1, len(rest))] // empty if the text is cut off
		var value string
		if strings.Contains(literal, `\`) && json.Unmarshal([]byte(`"`+literal+`"`), &value) == nil {
			if changed := f(value); changed != value {
				quoted, _ := json.Marshal(changed) // a string always encodes
				literal = string(quoted[1 : len(quoted)-1])
			}
		}
		out.WriteString(`"` + literal + closing)
		source = rest[end+len(closing):]
	}
}

// Blob masks a snapshot. One in which only decoding shows a secret, as in UTF-16, comes back as UTF-8.
func Blob(m *secret.Masker, data []byte) []byte {
	data = []byte(mask(m, string(data)))
	var decoded string
	if doc, err := text.Decode(data); err == nil {
		decoded = doc.Text
	} else { // UTF-16 with no BOM counts as binary, and its ASCII shows once the NULs are gone
		decoded = strings.ReplaceAll(string(data), "\x00", "")
	}
	if masked := m.Mask(decoded); masked != decoded {
		return []byte(masked)
	}
	return data
}

// Strings rewrites in place every string of the records, whatever their types. Provider
// state that this would change is dropped, because its provider has signed it.
func Strings(records []event.Record, f func(string) string) {
	for i := range records {
		rewrite(reflect.ValueOf(&records[i].Body).Elem(), f)
	}
}

// rewrite applies f to every string that can be reached from v.
func rewrite(v reflect.Value, f func(string) string) {
	// What an interface or a map holds cannot be set in place, so it is rewritten in a copy.
	rewritten := func(v reflect.Value) reflect.Value {
		own := reflect.New(v.Type()).Elem()
		own.Set(v)
		rewrite(own, f)
		return own
	}
	switch kind := v.Kind(); {
	case !v.CanSet() || v.IsZero():
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		if state := string(v.Bytes()); f(state) != state {
			v.SetZero()
		}
	case kind == reflect.String:
		v.SetString(f(v.String()))
	case kind == reflect.Interface:
		v.Set(rewritten(v.Elem()))
	case kind == reflect.Pointer:
		rewrite(v.Elem(), f)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			rewrite(v.Field(i), f)
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			rewrite(v.Index(i), f)
		}
	case kind == reflect.Map:
		own := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			own.SetMapIndex(rewritten(key), rewritten(value))
		}
		v.Set(own)
	}
}
