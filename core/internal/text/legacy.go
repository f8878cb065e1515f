package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
)

// legacy picks a codec for bytes that are not valid UTF-8. Where it cannot tell
// the encoding it refuses to write anything but ASCII, which all of them share.
func legacy(raw []byte) codec {
	var whole, high, runs int // UTF-8 characters; stray bytes; those that follow two more
	for i, run := 0, 0; i < len(raw); {
		r, size := utf8.DecodeRune(raw[i:])
		switch i += size; {
		case r < utf8.RuneSelf:
			run = 0
			continue
		case size > 1:
			whole++
		default:
			high++
		}
		if run += size; run > 2 {
			runs++
		}
	}
	if whole >= high {
		return utf8Codec() // with some damage, which stays as it is
	}
	if decoded, _ := japanese.ShiftJIS.NewDecoder().Bytes(raw); isJapanese(string(decoded)) {
		return shiftJIS()
	}
	// Western text has its accents one or two at a time. Cyrillic, Greek or Chinese has whole words of high bytes.
	if runs*5 > whole+high {
		return singleByte("a legacy encoding that tenon cannot name", func(r rune) (byte, bool) { return byte(r), r < utf8.RuneSelf })
	}
	return singleByte("Windows-1252 (Latin-1)", charmap.Windows1252.EncodeRune)
}

func isJapanese(s string) bool {
	return !strings.ContainsRune(s, utf8.RuneError) && strings.ContainsFunc(s, func(r rune) bool {
		return r < 0xff00 && unicode.In(r, unicode.Hiragana, unicode.Katakana)
	})
}

func singleByte(name string, encode func(rune) (byte, bool)) codec {
	next := func(b []byte) (rune, int) { return charmap.Windows1252.DecodeByte(b[0]), 1 }
	return codec{name, next, func(s string) ([]byte, error) {
		out := make([]byte, 0, len(s))
		for _, r := range s {
			b, ok := encode(r)
			if !ok {
				return nil, cannotHold(r)
			}
			out = append(out, b)
		}
		return out, nil
	}}
}

func shiftJIS() codec {
	decoder := japanese.ShiftJIS.NewDecoder()
	next := func(b []byte) (rune, int) {
		size := 1
		switch lead := b[0]; {
		case lead < utf8.RuneSelf:
			return rune(lead), 1
		case lead > 0x80 && lead < 0xa0 || lead >= 0xe0:
			size = min(2, len(b))
		}
		decoded, _ := decoder.Bytes(b[:size])
		r, _ := utf8.DecodeRune(decoded)
		return r, size
	}
	return codec{"Shift-JIS", next, func(s string) ([]byte, error) { return encodeWith(japanese.ShiftJIS.NewEncoder(), s) }}
}

func encodeWith(encoder *encoding.Encoder, s string) ([]byte, error) {
	out, err := encoder.Bytes([]byte(s))
	if err == nil {
		return out, nil
	}
	for _, r := range s {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, cannotHold(r)
		}
	}
	return nil, err
}

func cannotHold(r rune) error { return fmt.Errorf("%q (%U) cannot be written in it", r, r) }
