package offline

import (
	"regexp"
	"strings"
)

// What an argument looks like.
const (
	quoted   = `"[^"]*"|'[^']*'|“[^”]*”|` + "`[^`]*`"
	word     = quoted + `|\S+`
	phrase   = quoted + `|.+?`
	fileWord = quoted + `|\S*\.\w+|\S*(?:Makefile|Dockerfile|LICENSE|README)`
	globWord = `\S*[*?]\S*`
)

// prose matches words that describe a thing or go on to another wish, and so are
// probably not meant letter for letter.
const prose = `(?i)^(?:an?|the|my|our|all|some|every|this|that)\s|^(?:it|this|that|them|tests|everything)(?:\s|$)|` +
	`\s(?:and|then|but|if|unless|with|to|by|in|for|of|from)\s`

// typed is the user's own words in a message.
func typed(message string) string {
	message, _, _ = strings.Cut(message, "\n\n<mention ")
	message, _, _ = strings.Cut(message, "\n\n<context ")
	return strings.TrimPrefix(strings.TrimSpace(message), "/plan ")
}

// tidy takes the manners off a request, and splits off the marks that end its sentence.
func tidy(request string) (bare, marks string) {
	request = regexp.MustCompile(`\[@([^\]]+?)(?::\d+-\d+)?\]`).ReplaceAllString(strings.TrimSpace(typed(request)), `"$1"`)
	if strings.HasPrefix(request, "$ ") {
		return request, ""
	}
	m := regexp.MustCompile(`(?is)^(?:please,?\s+|((?:can|could|would) you\s+))*(.*?)(?:,? please[.!?]?)?$`).FindStringSubmatch(request)
	if bare = m[2]; m[1] != "" && strings.HasSuffix(request, bare) {
		bare = strings.TrimSuffix(bare, "?")
	}
	// A dot ends a sentence only after a word: "./..." and "git add ." keep theirs.
	if m = regexp.MustCompile(`(?s)^(.*[\pL\d"'”)` + "`" + `])([.!?]|[!?]+)$|^(.*[./])([!?]+)$`).FindStringSubmatch(bare); m != nil {
		return m[1] + m[3], m[2] + m[4]
	}
	return bare, ""
}

// unquote reports whether all of words is in one pair of quotes, and takes them off.
func unquote(words string) (string, bool) {
	if !regexp.MustCompile(`^(?:` + quoted + `)$`).MatchString(words) {
		return words, false
	}
	runes := []rune(words)
	return string(runes[1 : len(runes)-1]), true
}

// argument turns the words of a request into the value that they stand for. Marks
// are those that followed the words. A call that would change something is not
// made unasked on a doubtful value.
func argument(tool, name, words, marks string) (value string, doubtful bool) {
	value, exact := unquote(words)
	switch name {
	case "pattern":
		if tool == "grep" {
			value = regexp.QuoteMeta(value)
		}
	case "command":
		if exact && words[0] != '`' && strings.IndexAny(value, "./") == 0 {
			return words, false // the quotes of a program's path are the shell's
		}
		bare := regexp.MustCompile(quoted).ReplaceAllString(words, "_")
		doubtful = regexp.MustCompile(prose+`|\n`).MatchString(bare) || !exact && strings.ContainsAny(marks, "!?")
	case "old_text", "new_text":
		doubtful = !exact && (marks != "" || regexp.MustCompile(prose).MatchString(words))
	case "content":
		if !exact {
			value, doubtful = value+marks, regexp.MustCompile(prose).MatchString(words)
		}
		if value != "" {
			value += "\n"
		}
	}
	return value, doubtful
}
