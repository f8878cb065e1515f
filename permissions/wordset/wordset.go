// Package wordset looks for many words in one pass over a text. It imports no other part of tenon.
package wordset

import "strings"

// Set is some words. It is safe for concurrent use.
type Set struct {
	starts  [256][256]bool // by the first two bytes of a word, which rules out nearly every place in a text
	byFirst [256][]string
}

// New takes words of at least two bytes.
func New(words ...string) *Set {
	s := &Set{}
	for _, word := range words {
		s.starts[word[0]][word[1]] = true
		s.byFirst[word[0]] = append(s.byFirst[word[0]], word)
	}
	return s
}

// AnyIn reports whether text contains any of the words.
func (s *Set) AnyIn(text string) bool {
	for i := range len(text) - 1 {
		if !s.starts[text[i]][text[i+1]] {
			continue
		}
		for _, word := range s.byFirst[text[i]] {
			if strings.HasPrefix(text[i:], word) {
				return true
			}
		}
	}
	return false
}
