package secret

import (
	"strings"
	"unicode"
)

// shape is a kind of token: a fixed prefix, then a run of token characters.
type shape struct {
	prefix string
	minLen int    // characters after the prefix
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
	{"hooks.slack.com/services/", 40, "/"},
	{"AKIA", 16, ""},
	{"ASIA", 16, ""},
	{"hf_", 30, ""},
	{"npm_", 36, ""},
	{"pypi-", 50, "-_"},
	{"eyJhbGci", 40, "-_."},
	{"AGE-SECRET-KEY-1", 50, ""},
}

// find finds each token of this shape that begins a word.
func (s shape) find(text string) (found []span) {
	for at := 0; ; {
		i := strings.Index(text[at:], s.prefix)
		if i < 0 {
			return found
		}
		start := at + i
		body := start + len(s.prefix)
		at = body
		if start > 0 && isAlphanumeric(text[start-1]) {
			continue
		}
		for at < len(text) && (isAlphanumeric(text[at]) || strings.IndexByte(s.extra, text[at]) >= 0) {
			at++
		}
		if at-body >= s.minLen && s.fits(text[body:at]) {
			found = append(found, span{start, at})
		}
	}
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isSeparator(r rune) bool { return r > unicode.MaxASCII || !isAlphanumeric(byte(r)) }

// fits tells what follows a token's prefix from the rest of a name that begins in the same way.
func (s shape) fits(body string) bool {
	if s.prefix == "sk-" || s.prefix == "pypi-" { // as in the branch "sk-1234-fix-login-redirect-loop"
		return looksRandom(body)
	}
	return hasDigit(body) || looksRandom(body)
}

var uuid = lazyRegexp(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// looksRandom reports whether some stretch of text was made by a machine, and is no word, number or date.
func looksRandom(text string) bool {
	for piece := range strings.FieldsFuncSeq(text, isSeparator) {
		changes := classChanges(piece)
		changesOften := len(piece) >= 10 && 3*changes >= len(piece)
		longWithDigits := len(piece) >= 20 && changes > 0 && hasDigit(piece)
		if changesOften || longWithDigits {
			return true
		}
	}
	return uuid().MatchString(text)
}

// classChanges counts where a text passes between digits and letters, or from a small letter to a capital.
func classChanges(text string) (changes int) {
	for i := 1; i < len(text); i++ {
		before, now := rune(text[i-1]), rune(text[i])
		if unicode.IsDigit(before) != unicode.IsDigit(now) || (unicode.IsLower(before) && unicode.IsUpper(now)) {
			changes++
		}
	}
	return changes
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
