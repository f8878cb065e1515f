package memory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions/secret"
)

const (
	maxNote  = 1000    // bytes
	maxQuery = 8 << 10 // bytes that a search looks at
	maxTerms = 32      // different words of those
)

// safeLine leaves a text no way to start a line of its own, or to steer a terminal or the direction of writing.
func safeLine(s string) string {
	isBidi := func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }
	return phrase.OneLine(strings.Join(strings.FieldsFunc(text.Valid(s), isBidi), " "))
}

// checkNote returns a text as a note holds it, or why it cannot be one.
func checkNote(secrets *secret.Masker, given string) (string, error) {
	switch note := safeLine(given); {
	case len(words(text.Head(note, maxNote))) == 0:
		return "", errors.New("the note has no words; state one fact")
	case len(note) > maxNote:
		return "", fmt.Errorf("a note has at most %d bytes; state one fact, briefly", maxNote)
	case strings.Contains(secrets.Mask(note), "[masked:") || statesSecret(note):
		return "", errors.New("the note seems to hold a secret, and memory keeps none; say where the secret is kept instead")
	default:
		return note, nil
	}
}

const (
	secretName = `(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)`
	quote      = "[\"'`]?"
	// secretLead is the likes of "the token for CI is ", "password=" and "Bearer ".
	secretLead = `(?:` + secretName + quote + `(?: (?:for|of|to) [^:=,;]{1,40}?)?(?: is:? | ?[:=] ?)|bearer )`
)

// statedSecret has the password of an address in its first group, or else a value in its second.
var statedSecret = regexp.MustCompile(`(?i)://[^\s/:@]*:([^\s/@]+)@|` + secretLead + quote + `([^\s"'` + "`" + `]{6,})`)

// statesSecret finds what has no known shape: a password in an address, or a value
// with a letter and a digit that is said to be one. A variable or a path is no value.
func statesSecret(note string) bool {
	return slices.ContainsFunc(statedSecret.FindAllStringSubmatch(note, -1), func(m []string) bool {
		value := m[1] + m[2]
		if strings.ContainsAny(value[:1], "$<{/~.") || strings.Contains(value, "_") && value == strings.ToUpper(value) {
			return false
		}
		return m[1] != "" || strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
	})
}

// words splits text for the index. Scripts that are written without spaces give each pair of characters.
func words(text string) (all []string) {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isSeparator) {
		for runes := []rune(word); len(runes) > 0; {
			unspaced := isUnspaced(runes[0])
			n := slices.IndexFunc(runes, func(r rune) bool { return isUnspaced(r) != unspaced })
			if n < 0 {
				n = len(runes)
			}
			if unspaced && n > 1 {
				for i := range n - 1 {
					all = append(all, string(runes[i:i+2]))
				}
			} else {
				all = append(all, string(runes[:n]))
			}
			runes = runes[n:]
		}
	}
	return all
}

func isUnspaced(r rune) bool {
	const firstThai = 0xe00 // none of these scripts has a character before it
	return r == 'ー' ||
		r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

const stopWords = " a about after again ahead all also am an and any are as at be been but by can continue could did " +
	"do does for from had has have he her here him his how i if in into is it its just let like me my no not now of " +
	"ok okay on or our please proceed s she should so some t than thanks that the their them then there these they " +
	"this those to too up us was we were what when where which who why will with would yes you your "

// terms are the words of a query that say what it is about.
func terms(query string) (kept []string) {
	all := append(words(text.Head(query, maxQuery)), "")
	for i, word := range all[:len(all)-1] {
		urging := word == "go" && (all[i+1] == "on" || all[i+1] == "ahead") // elsewhere it may be the language
		if !urging && len(kept) < maxTerms && !strings.Contains(stopWords, " "+word+" ") && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}
