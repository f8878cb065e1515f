package program

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Printable makes text safe for a terminal. A control character, or one that
// reorders text, is shown as its escape: dropping it would hide part of a command.
func Printable(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) string { return strings.Trim(fmt.Sprintf("%+q", r), "'") })
}

// WriteJSON writes v as one line that is as safe for a terminal, and means the same to a parser.
func WriteJSON(out io.Writer, v any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(out, escape(line.String(), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	return err
}

func escape(text string, spell func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(spell(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
