// Package secret finds keys, tokens and passwords, in text and in variables, and masks them.
// It imports no other part of tenon.
package secret

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/permissions/wordset"
)

const (
	// minKnown is the shortest value that is masked wherever it stands. Local servers take
	// words such as "ollama" for a key, and masking those would only garble text.
	minKnown = 12
	// minMixed is the same for a password of letters and digits, which is no word.
	minMixed = 8
	// minUnguessable is the shortest secret whose plain hash is safe to show.
	minUnguessable = 24

	maskPrefix = "[masked:"
)

// maskPattern finds a mask even where a command, a regexp or a URL has escaped its brackets or its colon.
var maskPattern = lazyRegexp(`masked(?::|%3[aA])[0-9a-f]{8}`)

// lazyPattern is compiled at its first use, to keep that out of the program's start.
type lazyPattern func() *regexp.Regexp

func lazyRegexp(pattern string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Masker masks the values that it was told of, the common shapes of tokens, passwords
// in addresses, and private keys. The zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mu       sync.RWMutex
	known    []string          // the longest first, so that a secret is masked before another that it contains
	logins   [][]byte          // those of known that Add gave
	keys     map[string]string // the lines of private keys, by themselves and by their chunks
	keyFiles sync.Map          // by path, the fileVersion whose keys are known
}

// Add makes values known as secrets, but for those that are too short to mask wherever they stand.
func (m *Masker) Add(values ...string) {
	for _, value := range values {
		if len(value) >= minKnown {
			m.addLogin(value)
		}
	}
}

func (m *Masker) addLogin(value string) {
	m.add(value)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.ContainsFunc(m.logins, func(login []byte) bool { return string(login) == value }) {
		m.logins = append(m.logins, []byte(value))
	}
}

// HoldsLogin reports whether data has a value that Add gave: one of tenon's own keys, and no secret that was found.
func (m *Masker) HoldsLogin(data []byte) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.ContainsFunc(m.logins, func(login []byte) bool { return bytes.Contains(data, login) })
}

// addPassword is Add for a value that may be short.
func (m *Masker) addPassword(value string) {
	if len(value) >= minKnown || hasLettersAndDigits(value) {
		m.add(value)
	}
}

// hasLettersAndDigits reports whether value has both letters and digits, and is too long to be met by chance.
func hasLettersAndDigits(value string) bool {
	return len(value) >= minMixed && hasDigit(value) && classChanges(value) > 0
}

func (m *Masker) add(value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.known, value) {
		m.known = append(m.known, value)
		slices.SortFunc(m.known, func(a, b string) int { return len(b) - len(a) })
	}
}

// Mask replaces each secret in text with a mask. Within one process a secret always has the same one.
func (m *Masker) Mask(text string) string {
	if hasEscape(text) {
		return m.maskAcrossEscapes(text)
	}
	return m.replace(text, maskOf)
}

// Unmask puts back into text the secrets that Mask hid in source. It fails if
// text holds any other mask, which would otherwise be written in a secret's place.
func (m *Masker) Unmask(text, source string) (string, error) { return m.Unmasker(source)(text) }

// Unmasker is Unmask for many texts. It searches source at most once.
func (m *Masker) Unmasker(source string) func(text string) (string, error) {
	hidden := sync.OnceValue(func() []masked { return m.secretsIn(source) })
	return func(text string) (string, error) {
		if !strings.Contains(text, maskPrefix) {
			return text, nil
		}
		// A secret may have been shown by itself, or as a part of a longer one that was masked around it.
		for _, s := range slices.Backward(hidden()) {
			if !strings.Contains(text, s.mask) {
				continue
			}
			if hasLettersAndDigits(s.value) {
				m.add(s.value) // the edit may move it away from the context that marks it as a password
			}
			text = strings.ReplaceAll(text, s.mask, s.value)
		}
		if mask := NewMask(text, source); mask != "" {
			return "", fmt.Errorf("%s stands for a secret that is not in this file; if you copied it from this file, "+
				"read that again, and otherwise write a placeholder and ask the user to fill it in", mask)
		}
		return text, nil
	}
}

// masked is a secret with its mask.
type masked struct{ value, mask string }

// secretsIn lists the secrets of a text in the order in which they are masked.
func (m *Masker) secretsIn(text string) (secrets []masked) {
	m.replace(text, func(value string) string {
		mask := maskOf(value)
		secrets = append(secrets, masked{value, mask})
		return mask
	})
	return secrets
}

// NewMask returns the first mask in text that source does not hold as it stands, or "".
func NewMask(text, source string) string {
	if !strings.Contains(text, "masked") {
		return ""
	}
	for _, mask := range maskPattern().FindAllString(text, -1) {
		if !strings.Contains(source, mask) {
			return "[" + mask + "]"
		}
	}
	return ""
}

// salt keeps the mask of a password from confirming a guess at it.
var salt = sync.OnceValue(rand.Text)

// maskOf is a short hash, so that two secrets can be told apart and Unmask can find each again.
func maskOf(value string) string {
	if len(value) < minUnguessable {
		value += salt()
	}
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("%s%x]", maskPrefix, sum[:4])
}

// replace puts with(secret) in the place of each secret. Each stage sees the output of the one before it.
func (m *Masker) replace(text string, with func(string) string) string {
	m.mu.RLock()
	for _, value := range m.known {
		if strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, with(value))
		}
	}
	keys := m.keyLinesIn(text)
	m.mu.RUnlock()
	text = replaceSpans(text, keys, with)
	if !signs().AnyIn(text) {
		return replaceSpans(text, urlPasswordsIn(text), with)
	}
	for _, s := range shapes {
		text = replaceSpans(text, s.find(text), with)
	}
	return replaceSpans(text, passwordsIn(text), with)
}

// signs are the words without which no shape and no password's context finds anything. Most of a command's output
// has none, and one pass for all of them is faster than a pass for each.
var signs = sync.OnceValue(func() *wordset.Set {
	var words []string
	for _, s := range shapes {
		words = append(words, s.prefix)
	}
	for _, p := range passwordContexts {
		words = append(words, p.hints...)
	}
	return wordset.New(words...)
})

// span is a stretch of a text, in bytes.
type span struct{ from, to int }

func (s span) of(text string) string { return text[s.from:s.to] }
func (s span) len() int              { return s.to - s.from }

// replaceSpans takes spans in any order. Where two overlap, the one that ends first is replaced whole.
func replaceSpans(text string, spans []span, with func(string) string) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.to - b.to })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.to > done {
			s.from = max(s.from, done)
			out.WriteString(text[done:s.from])
			out.WriteString(with(s.of(text)))
			done = s.to
		}
	}
	return out.String() + text[done:]
}
