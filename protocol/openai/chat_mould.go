package openai

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// mould is what stands around the text in a chunk that has nothing else. Most servers repeat it
// byte for byte, and decoding it again would be most of the cost of a stream.
type mould struct{ before, after []byte }

// mouldOf is that of a chunk which was decoded to text alone. It is empty if the text's place is in doubt.
func mouldOf(data []byte, text string) mould {
	const key = `"content":`
	at := bytes.Index(data, []byte(key)) + len(key)
	if quoted := `"` + text + `"`; bytes.Count(data, []byte(key)) == 1 && bytes.HasPrefix(data[at:], []byte(quoted)) && plain([]byte(text)) {
		return mould{data[:at], data[at+len(quoted):]}
	}
	return mould{}
}

// text is that of a chunk from the same mould, or "".
func (m mould) text(data []byte) string {
	value, begins := bytes.CutPrefix(data, m.before)
	value, ends := bytes.CutSuffix(value, m.after)
	if m.before == nil || !begins || !ends || len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return ""
	} else if inner := value[1 : len(value)-1]; plain(inner) {
		return string(inner)
	}
	var text string
	_ = json.Unmarshal(value, &text) // it stays empty unless the value is one string
	return text
}

// plain reports whether text stands for itself in a JSON string.
func plain(text []byte) bool {
	return utf8.Valid(text) && !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
}
