package secret

import (
	"strings"
	"unicode/utf8"
)

// maxHeld bounds what a Stream holds back; no token is this long.
const maxHeld = 16 << 10

// Stream masks text that arrives in pieces, where a secret may span two.
type Stream struct {
	Masker *Masker
	held   string
}

// Next returns what is safe to pass on so far. It holds back an unfinished word.
func (s *Stream) Next(piece string) string {
	text := s.held + piece
	cut := strings.LastIndexAny(text, " \t\r\n") + 1
	if len(text)-cut > 2*maxHeld {
		// Mask first: the cut may fall inside a token.
		text = s.Masker.Mask(text[:len(text)-1]) + text[len(text)-1:]
		for cut = max(len(text)-maxHeld, 0); cut > 0 && !utf8.RuneStart(text[cut]); {
			cut--
		}
	}
	s.held = text[cut:]
	return s.Masker.Mask(text[:cut])
}

// Rest returns what was held back, once no more will come.
func (s *Stream) Rest() string {
	rest := s.Masker.Mask(s.held)
	s.held = ""
	return rest
}
