// Package secret masks keys and tokens in text.
package secret

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minKnown is the shortest value that is masked. Local servers take words such
// as "ollama" for a key, and masking those would only garble text.
const minKnown = 12

const maskPrefix = "[masked:"

// Masker masks the values that it was told of and the common shapes of tokens.
// The zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mu    sync.RWMutex
	known []string
}

// Add makes values known as secrets.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range values {
		if len(v) >= minKnown && !slices.Contains(m.known, v) {
			m.known = append(m.known, v)
		}
	}
	slices.SortFunc(m.known, func(a, b string) int { return len(b) - len(a) })
}

// Mask replaces each secret in text with a mask that depends on the secret alone.
func (m *Masker) Mask(text string) string { return m.replace(text, maskOf) }

// Unmask puts back into text the secrets that Mask hid in source. It fails if
// text holds any other mask, which would otherwise be written in a secret's place.
func (m *Masker) Unmask(text, source string) (string, error) {
	if !strings.Contains(text, maskPrefix) {
		return text, nil
	}
	m.replace(source, func(value string) string {
		text = strings.ReplaceAll(text, maskOf(value), value)
		return maskOf(value)
	})
	for _, mask := range regexp.MustCompile(`\[masked:[0-9a-f]{8}\]`).FindAllString(text, -1) {
		if !strings.Contains(source, mask) {
			return "", fmt.Errorf("%s stands for a secret that is not in this file; write a placeholder and ask the user to fill it in", mask)
		}
	}
	return text, nil
}

func maskOf(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("%s%x]", maskPrefix, sum[:4])
}

func (m *Masker) replace(text string, with func(string) string) string {
	m.mu.RLock()
	for _, value := range m.known {
		if strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, with(value))
		}
	}
	m.mu.RUnlock()
	text = replaceKeys(text, with)
	for _, s := range shapes {
		text = s.replace(text, with)
	}
	return text
}

const keyStart, keyEnd = "PRIVATE KEY-----", "-----END"

// replaceKeys finds the lines of a PEM private key one by one, so that it works
// on a key whose lines are numbered, quoted, or cut off.
func replaceKeys(text string, with func(string) string) string {
	if !strings.Contains(text, keyStart) {
		return text
	}
	encoded := regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`)
	pieces := strings.Split(text, keyStart)
	for i := 1; i < len(pieces); i++ {
		if opening := pieces[i-1][strings.LastIndex(pieces[i-1], "-----")+1:]; strings.HasPrefix(opening, "----BEGIN") {
			body, _, _ := strings.Cut(pieces[i], keyEnd)
			pieces[i] = encoded.ReplaceAllStringFunc(body, with) + pieces[i][len(body):]
		}
	}
	return strings.Join(pieces, keyStart)
}

// shape is a kind of token: a fixed prefix, then a run of token characters.
type shape struct {
	prefix string
	least  int    // characters after the prefix
	extra  string // allowed besides letters and digits
}

var shapes = []shape{
	{"sk-", 20, "-_"},
	{"sk_live_", 16, ""},
	{"rk_live_", 16, ""},
	{"gsk_", 30, ""},
	{"AIza", 35, "-_"},
	{"ghp_", 30, ""},
	{"gho_", 30, ""},
	{"ghu_", 30, ""},
	{"ghs_", 30, ""},
	{"ghr_", 30, ""},
	{"github_pat_", 30, "_"},
	{"glpat-", 20, "-_"},
	{"xoxb-", 20, "-"},
	{"xoxp-", 20, "-"},
	{"AKIA", 16, ""},
	{"ASIA", 16, ""},
	{"hf_", 30, ""},
	{"npm_", 36, ""},
	{"pypi-", 50, "-_"},
	{"eyJhbGci", 40, "-_."},
}

func (s shape) replace(text string, with func(string) string) string {
	var out strings.Builder
	done := 0
	for at := 0; ; {
		i := strings.Index(text[at:], s.prefix)
		if i < 0 {
			break
		}
		start := at + i
		body := start + len(s.prefix)
		if at = body; start > 0 && isAlphanumeric(text[start-1]) {
			continue
		}
		for at < len(text) && (isAlphanumeric(text[at]) || strings.IndexByte(s.extra, text[at]) >= 0) {
			at++
		}
		// A long name such as the style class "sk-fading-circle-large-item" has no digit.
		if at-body >= s.least && strings.ContainsAny(text[body:at], "0123456789") {
			out.WriteString(text[done:start])
			out.WriteString(with(text[start:at]))
			done = at
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
