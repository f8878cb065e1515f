package gemini

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
)

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAnotherModelsHistoryCanBeSent(t *testing.T) {
	picture := []model.Image{{MIME: "image/png", Data: []byte("png")}}
	history := []model.Message{
		{Role: model.Assistant, Text: "A summary."},
		{Role: model.User, Text: "One."},
		{Role: model.Assistant},
		{Role: model.User, Images: picture},
		{Role: model.Assistant, Calls: []event.Call{{ID: 1, Tool: "a b", Args: `{"x": 1}`}, {ID: 2, Tool: "9", Args: "{}"}}},
		{Role: model.ToolResult, Call: 1, Images: picture},
		{Role: model.ToolResult, Call: 2, Text: "No.", Failed: true},
		{Role: model.User, Text: "Two."},
		{Role: model.Assistant, Text: "Cut o"},
	}
	image := `{"inlineData":{"mimeType":"image/png","data":"cG5n"}}`
	for name, where := range map[string]struct{ inside, after string }{
		"gemini-3.8-flash": {inside: `,"parts":[` + image + `]`},
		"gemini-2.5-flash": {after: `{"text":"The images from those results:"},` + image + `,`},
	} {
		want := `{"contents":[{"role":"user","parts":[{"text":"(empty)"}]},{"role":"model","parts":[{"text":"A summary."}]},` +
			`{"role":"user","parts":[{"text":"One."},` + image + `]},` +
			`{"role":"model","parts":[{"functionCall":{"id":"c00000001","name":"a_b","args":{"x":1}},"thoughtSignature":"skip_thought_signature_validator"},` +
			`{"functionCall":{"id":"c00000002","name":"_9","args":{}},"thoughtSignature":"skip_thought_signature_validator"}]},` +
			`{"role":"user","parts":[{"functionResponse":{"id":"c00000001","name":"a_b","response":{"output":""}` + where.inside + `}},` +
			`{"functionResponse":{"id":"c00000002","name":"_9","response":{"error":"No."}}}]},` +
			`{"role":"user","parts":[` + where.after + `{"text":"Two."}]},` +
			`{"role":"model","parts":[{"text":"Cut o"}]},{"role":"user","parts":[{"text":"Continue."}]}]}`
		if isOld(name) {
			want = regexp.MustCompile(`"id":"c\d+",`).ReplaceAllString(want, "")
		}
		if got := encode(t, newRequest(name, model.Request{Messages: history})); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestEffortTakesTheFormOfTheModel(t *testing.T) {
	const show = `{"includeThoughts":true`
	for _, c := range []struct{ model, effort, lacks, want string }{
		{model: "gemini-4-carbon", want: show + `}`},
		{model: "gemini-flash-latest", effort: "medium", want: show + `,"thinkingLevel":"MEDIUM"}`},
		{model: "gemini-4-neon", effort: "max", want: show + `,"thinkingLevel":"XHIGH"}`},
		{model: "gemini-3.8-flash", effort: "max", lacks: "XHIGH", want: show + `,"thinkingLevel":"HIGH"}`},
		{model: "gemini-3.6-flash", effort: "none", want: show + `,"thinkingLevel":"MINIMAL"}`},
		{model: "gemini-3.8-flash", effort: "none", lacks: "MINIMAL", want: show + `,"thinkingLevel":"LOW"}`},
		{model: "gemini-2.5-pro", effort: "medium", want: show + `,"thinkingBudget":8192}`},
		{model: "gemini-2.5-pro", effort: "none", want: show + `,"thinkingBudget":128}`},
		{model: "gemini-2.5-flash", effort: "none", want: `{"thinkingBudget":0}`},
		{model: "gemini-2.0-flash", effort: "medium"},
		{model: "gemma-4-31b-it", effort: "low", want: show + `,"thinkingLevel":"MINIMAL"}`},
		{model: "gemma-4-31b-it", effort: "medium", want: show + `,"thinkingLevel":"HIGH"}`},
		{model: "gemma-3-27b-it", effort: "medium"},
	} {
		var taken struct {
			GenerationConfig struct{ ThinkingConfig json.RawMessage }
		}
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewDecoder(r.Body).Decode(&taken)
			if c.lacks != "" && strings.Contains(string(taken.GenerationConfig.ThinkingConfig), c.lacks) {
				http.Error(w, "Thinking level "+c.lacks+" is not supported for this model.", http.StatusBadRequest)
			}
		})
		client.Model = c.model
		client.Stream(t.Context(), model.Request{Effort: c.effort})(func(model.Chunk, error) bool { return true })
		if got := string(taken.GenerationConfig.ThinkingConfig); got != c.want {
			t.Errorf("%s at %q: got %s, want %s", c.model, c.effort, got, c.want)
		}
	}
}
