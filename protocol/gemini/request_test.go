package gemini

import (
	"encoding/json"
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
		if got := encode(t, newRequest(name, model.Request{Messages: history})); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestEffortTakesTheFormOfTheModel(t *testing.T) {
	for name, want := range map[string]thinking{
		"gemini-4-carbon":     {Show: true, Level: "MEDIUM"},
		"gemini-flash-latest": {Show: true, Level: "MEDIUM"},
		"gemini-2.5-pro":      {Show: true, Budget: 8192},
		"gemini-2.0-flash":    {},
	} {
		if got := newRequest(name, model.Request{Effort: "medium"}).Config.Thinking; got != want {
			t.Errorf("%s: got %+v", name, got)
		}
		if got := encode(t, newRequest(name, model.Request{})); strings.Contains(got, "Config") {
			t.Errorf("%s with no effort: got %s", name, got)
		}
	}
}
