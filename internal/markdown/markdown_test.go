package markdown

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, tt := range []struct {
		quote      func(string) string
		text, want string
	}{
		{Code, "a_b*", "`a_b*`"},
		{Code, "a\r\n# b", "`a  # b`"},
		{Code, "`a`", "`` `a` ``"},
		{Code, "a ``` b `", "```` a ``` b ` ````"},
		{Code, "", "` `"},        // two backticks alone would open a span
		{Code, " a ", "`  a  `"}, // a reader takes one space off each end
		{Code, "  ", "`  `"},
		{Block, "a", "```\na\n```"},
		{Block, "a\n\n", "```\na\n\n```"},
		{Block, "```\n# a\n````\n", "`````\n```\n# a\n````\n`````"},
		{Escape, "naïve, but plain.", "naïve, but plain."},
		{Escape, "![a](b) <i> *c* `d` \\", "\\!\\[a\\](b) \\<i\\> \\*c\\* \\`d\\` \\\\"},
		{Escape, "a\n---\r1. b", "a --- 1. b"},
	} {
		if got := tt.quote(tt.text); got != tt.want {
			t.Errorf("%q became %q, want %q", tt.text, got, tt.want)
		}
	}
}
