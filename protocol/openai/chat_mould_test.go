package openai

import (
	"reflect"
	"testing"

	"github.com/tenon/tenon/core/model"
)

func FuzzAMouldChangesNothing(f *testing.F) {
	const before, after = `{"id":"1","choices":[{"delta":{"content":`, `},"finish_reason":null}]}`
	for _, value := range []string{
		`"b"`, `""`, `"`, `null`, `"é\n\u00e9\""`, "\"\xff\"", "\"\t\"", `"b\"`, `"b","reasoning":"c"`, `[{"text":"b"}]`,
		`"b","tool_calls":[{"id":"x","function":{"name":"n"}}],"role":"assistant"`,
	} {
		f.Add(before+`"a"`+after, before+value+after)
		f.Add(before+`"a","refusal":"no"`+after, before+value+`,"refusal":"no"`+after)
		f.Add(before+`"a","reasoning":"hm"`+after, before+value+`,"reasoning":"hm"`+after)
		f.Add(`{"x":{"content":"a"},"choices":[{"delta":{"content":"a"}}]}`, `{"x":{"content":`+value+`},"choices":[{"delta":{"content":"a"}}]}`)
		f.Add(`{"x":{"content":"a"},"choices":[{"delta":{"refusal":"a"}}]}`, `{"x":{"content":`+value+`},"choices":[{"delta":{"refusal":"a"}}]}`)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		read := func(forget bool) (got []any) {
			var r chatReply
			for _, data := range []string{first, second} {
				err := r.add([]byte(data), func(c model.Chunk) { got = append(got, c) })
				if got = append(got, err != nil); forget {
					r.mould = mould{}
				}
			}
			return append(got, r.finish, r.usage, r.calls.finish())
		}
		if fast, slow := read(false), read(true); !reflect.DeepEqual(fast, slow) {
			t.Errorf("with the mould %v, without it %v", fast, slow)
		}
	})
}
