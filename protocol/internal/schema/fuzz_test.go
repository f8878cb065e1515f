package schema

import (
	"bytes"
	"encoding/json"
	"testing"
)

// Whatever a server gives, each rewriting is a schema that a validator takes, flat, and with every argument.
func FuzzRewrite(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a b":{"type":"Int","minimum":1,"exclusiveMinimum":true},"c":true},"required":["c"]}`)
	f.Add(`{"oneOf":[{"properties":{"k":{"const":1}}},{"$ref":"#/$defs/b"}],"$defs":{"b":{"properties":{"k":{"$ref":"#/oneOf/0"}}}}}`)
	f.Add(`{"allOf":[{"properties":{"l":{"items":[{"pattern":"(?=a)","maxLength":3}],"minItems":1}}}],"not":{"enum":[2]}}`)
	f.Add(`{"properties":{"a":{"$ref":"#/properties/$b"},"$b":{"multipleOf":2,"patternProperties":{"^x":{"$ref":"#"}}}}}`)
	f.Add(`{"properties":{"a":{"maxLength":-1,"minItems":0.5,"maxItems":2.0,"multipleOf":0}}}`)
	f.Fuzz(func(t *testing.T, given string) {
		if !json.Valid([]byte(given)) {
			return
		}
		mended := Mend([]byte(given))
		if mended == nil {
			return
		}
		compile(t, mended)
		if again := Mend(mended); !bytes.Equal(again, mended) {
			t.Errorf("%s was mended again, to %s", mended, again)
		}
		if subset := ForGemini(mended); subset != nil {
			compile(t, subset)
		}

		portable := MakePortable(mended)
		compile(t, portable.Schema)
		root := decode(portable.Schema)
		properties, _ := root["properties"].(node)
		if composed(root) || len(safeKeys(properties)) > 0 {
			t.Errorf("%s is not portable", portable.Schema)
		}
		restored := decode(portable.Restore(encode(properties)))
		arguments, _ := decode(mended)["properties"].(node)
		for name := range arguments {
			if restored[name] == nil {
				t.Errorf("%s has lost the argument %q", portable.Schema, name)
			}
		}
	})
}
