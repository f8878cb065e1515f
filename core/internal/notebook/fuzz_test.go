package notebook

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func decoded(t *testing.T, content string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", content, err)
	}
	return value
}

// A notebook that is not edited stays the same, and one that is reads as it was edited.
func FuzzEdit(f *testing.F) {
	f.Add(`{"cells":[],"nbformat":4,"nbformat_minor":5}`, "x = 1")
	f.Add("{\n \"cells\": [\n  {\"cell_type\": \"markdown\", \"source\": \"# \\u00e9\"},\n  {\"cell_type\": \"code\", "+
		`"source": ["a\n", "b"], "outputs": [{"output_type": "stream", "text": ["1\r2\n"]}]}`+"\n ],\n \"nbformat\": 4\n}\n",
		"<b>\n\n\"c\"\\")
	f.Fuzz(func(t *testing.T, content, source string) {
		n := Parse("a.ipynb", content)
		if n == nil || !utf8.ValidString(content) || !utf8.ValidString(source) {
			return
		}
		if WithoutOutputs(n.Text()) != n.Sources() {
			t.Errorf("%q without its outputs is not %q", n.Text(), n.Sources())
		}
		same, err := n.With(n.Sources())
		if err != nil || !reflect.DeepEqual(decoded(t, same), decoded(t, content)) {
			t.Fatalf("with no edit it became %q (%v)", same, err)
		}

		if source == "" || !(cell{Type: "code", Source: lines(source)}).canBeShown() {
			return
		}
		edited := n.Sources()
		if len(n.cells) > 0 {
			edited += source + "\n"
		}
		after, err := n.With(edited + "[cell: raw]\n" + source + "\n")
		got := Parse("a.ipynb", after)
		if err != nil || got == nil || len(got.cells) != len(n.cells)+1 {
			t.Fatalf("with a new cell it became %q (%v)", after, err)
		}
		if !strings.HasPrefix(got.Sources(), edited) || string(got.cells[len(n.cells)].Source) != source {
			t.Errorf("it reads as %q after an edit that adds %q", got.Sources(), source)
		}
	})
}
