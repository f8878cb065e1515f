package secret

import (
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/permissions/ansi"
)

// maxBuffered bounds what a Stream holds back; no token is this long.
const maxBuffered = 16 << 10

// Stream masks text that arrives in pieces, where a secret may span two.
type Stream struct {
	Masker *Masker
	held   string
}

// Next returns what is safe to pass on so far. It holds back an unfinished word, header, private key
// or escape sequence.
func (s *Stream) Next(piece string) string {
	text := s.held + piece
	finished := beforeUnfinishedEscape(text)
	cut := offsetWithEscapes(finished, s.safeCut(ansi.Strip(finished)))
	if len(text)-cut > 2*maxBuffered {
		// Too much is held, so the cut must go where it may fall inside a token. Masking first keeps that whole.
		text = s.Masker.Mask(text[:len(text)-1]) + text[len(text)-1:]
		cut = max(len(text)-maxBuffered, 0)
		for cut > 0 && !utf8.RuneStart(text[cut]) {
			cut--
		}
		if whole := beforeUnfinishedEscape(text[:cut]); cut-len(whole) < maxBuffered/2 {
			cut = len(whole)
		}
	}
	s.held = text[cut:]
	return s.Masker.Mask(text[:cut])
}

// safeCut is the last place where text can be cut, whatever follows it, with no secret on both sides.
func (s *Stream) safeCut(text string) int {
	cut := lastWordStart(text)
	if key, ok := unfinishedKey(text, cut); ok {
		cut = lastWordStart(text[:key])
	}
	cut = min(cut, pendingContextStart(text))
	return cut - s.Masker.partialSecretLen(text[:cut])
}

func lastWordStart(text string) int { return strings.LastIndexAny(text, " \t\r\n") + 1 }

// unfinishedKey finds the start of a private key that a cut would part from its END line.
func unfinishedKey(text string, cut int) (start int, ok bool) {
	start = strings.LastIndex(text, dashes+"BEGIN")
	if start < 0 || start >= cut || len(text)-start >= maxBuffered {
		return 0, false
	}
	beginLine, _, complete := strings.Cut(text[start:], "\n")
	if !complete { // it may yet turn out to be a private key
		return start, true
	}
	return start, strings.Contains(beginLine, keyMark) && !hasEnded(text[start:cut])
}

// Rest returns what was held back, once no more will come.
func (s *Stream) Rest() string {
	rest := s.Masker.Mask(s.held)
	s.held = ""
	return rest
}

// partialSecretLen is how much of the end of text could be the start of a known secret, which may hold spaces.
func (m *Masker) partialSecretLen(text string) (longest int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, value := range m.known {
		for n := min(len(value)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// hasEnded reports whether a key's text has all of its END line.
func hasEnded(key string) bool {
	_, end, found := strings.Cut(key, dashes+"END")
	return found && strings.Contains(end, dashes)
}

var contextWords = lazyRegexp(`(?i)authorization|extraheader|proxy|smtppass|helper|` +
	`pass(word|wd)?[:=]|secret(_key)?:|\b(server|source|host|dbname|user|id|port)=`)

// pendingContextStart is where text must be cut so that a password stays with the words before it that
// mark it as one: at the start of an unfinished line that has such words, or else at the end.
func pendingContextStart(text string) int {
	line := strings.LastIndexAny(text, "\r\n") + 1
	if len(text)-line < maxUserInfo && contextWords().MatchString(text[line:]) {
		return line
	}
	return len(text)
}
