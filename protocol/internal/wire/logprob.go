package wire

import (
	"math"

	"github.com/tenon/tenon/core/model"
)

// TopTokens is how many of the likeliest tokens are asked for at each place.
const TopTokens = 5

// Logprob is a token as Chat Completions and Ollama give it.
type Logprob struct {
	Token   string    `json:"token"`
	Logprob float64   `json:"logprob"`
	Top     []Logprob `json:"top_logprobs"`
}

// Tokens turns logarithms into probabilities.
func Tokens(given []Logprob) (tokens []model.Token) {
	for _, g := range given {
		token := model.Token{Text: g.Token, P: math.Exp(min(g.Logprob, 0))}
		for _, other := range Tokens(g.Top) {
			if other.Text != token.Text {
				token.Others = append(token.Others, other)
			}
		}
		tokens = append(tokens, token)
	}
	return tokens
}
