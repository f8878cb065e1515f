package protocol_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/protocol/ollama"
	"github.com/tenon/tenon/protocol/openai"
)

func TestTokensComeWithTheirProbabilities(t *testing.T) {
	const logprobs = `[{"token":"a","logprob":-0.2877,"top_logprobs":[{"token":"a","logprob":-0.2877},{"token":"b","logprob":-1.3863}]}]`
	for answer, client := range map[string]func(url string) model.Model{
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":"t","arguments":"{}"}}]},"logprobs":{"content":` + logprobs + `}}],"usage":{"prompt_tokens":7}}`: func(url string) model.Model {
			return &openai.Client{BaseURL: url}
		},
		`{"message":{"tool_calls":[{"function":{"name":"t","arguments":{}}}]},"logprobs":` + logprobs + "}\n" + `{"done":true,"prompt_eval_count":7}`: func(url string) model.Model {
			return &ollama.Client{BaseURL: url}
		},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fake.Has(t, string(body), `"logprobs":true,"top_logprobs":5`, `"temperature":0`)
			fmt.Fprintln(w, answer)
		}))
		var got string
		for chunk, err := range client(server.URL).Stream(t.Context(), model.Request{Tokens: true, Scoring: true}) {
			if r := chunk.Reply; err != nil {
				t.Error(err)
			} else if r != nil {
				got = fmt.Sprintf("%s %d %.2v", r.Calls[0].Tool, r.Usage.Input, r.Tokens)
			}
		}
		server.Close()
		fake.Equal(t, "the reply", got, "t 7 [{a 0.75 [{b 0.25 []}]}]")
	}
}
