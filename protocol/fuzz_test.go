package protocol_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

// Any reply is read as it was sent. A stream that is cut gives all of it, or an error after a part of its text.
func FuzzReply(f *testing.F) {
	all := apis()
	for i := range all {
		f.Add(uint(i), aThought, "data: [DONE]\n\n é", `"error"`, uint(400))
	}
	f.Fuzz(func(t *testing.T, i uint, thought, text, argument string, cut uint) {
		a, s := all[i%uint(len(all))], script{thought: string([]rune(thought)), text: string([]rune(text))}
		if argument != "" {
			s.calls = []call{{"grep", `{"pattern":` + quote(argument) + `}`}}
		}
		stream := a.whole(s)
		a.ask(t, func(*http.Request) *http.Response {
			return response(http.StatusOK, iotest.OneByteReader(strings.NewReader(stream)))
		}).want(t, s)
		if o := a.hear(t, stream[:cut%uint(len(stream))]); o.err == nil {
			o.want(t, s)
		} else if !strings.HasPrefix(s.text, o.text) || !strings.HasPrefix(s.thought, o.thought) {
			t.Errorf("a part of it is %q and %q", o.thought, o.text)
		}
	})
}
