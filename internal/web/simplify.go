package web

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
)

// simplePage is a page with only the markup that Markdown can show. The parser's and the
// converter's work grows with the square of some kinds of nesting, so they get no other.
type simplePage struct {
	html, plain strings.Builder // plain is the text alone
	title, base string
	inSVG       bool // in an SVG, whose title is not the page's
	tags        int
	open        map[string]int
}

// treatment says what a tag is kept as, if anything, and how deep it may be in others
// of that name. No depth is given for those whose end tag may be left out.
func treatment(name string) (as string, depth int, block bool) {
	switch name {
	case "a", "img":
		return name, 0, false
	case "b", "strong", "i", "em", "code", "del":
		return name, 1, false
	case "tt", "kbd", "samp":
		return "code", 1, false
	case "s", "strike":
		return "del", 1, false
	case "p", "br", "hr", "li", "dt", "dd", "tr", "td", "th", "caption", "h1", "h2", "h3", "h4", "h5", "h6":
		return name, 0, true
	case "ul", "ol", "dl", "blockquote", "table", "pre":
		return name, 6, true
	case "div", "section", "article", "main", "header", "footer", "nav", "aside", "figure", "figcaption",
		"details", "summary", "form", "fieldset", "address", "center":
		return "div", 32, true
	case "option":
		return "br", 0, true
	}
	return "", 0, false
}

func simplify(page string) *simplePage {
	s := &simplePage{open: map[string]int{}}
	z := html.NewTokenizer(strings.NewReader(page))
	within := "" // the start tag just before this token, if any
	for z.Next() != html.ErrorToken {
		t := z.Token()
		// No script is run, so the markup in a noscript is part of the page, and may be all of it.
		if t.Type == html.StartTagToken && t.Data == "noscript" {
			z.NextIsNotRawText()
		}
		switch t.Type {
		case html.TextToken:
			s.text(t.Data, within)
		case html.SelfClosingTagToken:
			z.NextIsNotRawText() // as in XHTML and SVG
			fallthrough
		case html.StartTagToken, html.EndTagToken:
			s.tag(t)
		}
		within = ""
		if t.Type == html.StartTagToken {
			within = t.Data
		}
	}
	return s
}

// text takes what follows a start tag, or anything else. The content of a script or the like is one token.
func (s *simplePage) text(text, within string) {
	switch within {
	case "title":
		if !s.inSVG {
			s.title = cmp.Or(s.title, collapseSpace(text))
		}
	case "script", "style", "iframe", "noembed", "noframes":
	default:
		s.html.WriteString(html.EscapeString(text))
		s.plain.WriteString(text)
	}
}

func (s *simplePage) tag(t html.Token) {
	switch {
	case t.Data == "base":
		s.base = cmp.Or(s.base, attribute(t.Attr, "href"))
	case t.Data == "svg":
		s.inSVG = t.Type == html.StartTagToken
	case t.Data == "sup" && t.Type == html.StartTagToken: // or a power would read as another number
		s.text("^(", "")
	case t.Data == "sub" && t.Type == html.StartTagToken:
		s.text("_(", "")
	case (t.Data == "sup" || t.Data == "sub") && t.Type == html.EndTagToken:
		s.text(")", "")
	}
	as, limit, block := treatment(t.Data)
	if as == "" || t.Type == html.SelfClosingTagToken && limit > 0 {
		return
	}
	if block {
		s.plain.WriteByte('\n')
	}
	if t.Type != html.EndTagToken {
		s.open[as]++
	}
	depth := s.open[as]
	if t.Type == html.EndTagToken {
		s.open[as] = max(depth-1, 0)
	}
	if depth == 0 || limit > 0 && depth > limit {
		if block {
			s.html.WriteByte('\n')
		}
		return
	}
	kept := html.Token{Type: t.Type, Data: as}
	for _, a := range t.Attr {
		switch as + " " + a.Key {
		case "a href", "img src", "img alt", "ol start", "pre class", "code class",
			"td colspan", "th colspan", "td rowspan", "th rowspan":
			if len(a.Val) <= maxURL && !strings.HasPrefix(a.Val, "data:") && !strings.HasPrefix(a.Val, "javascript:") {
				kept.Attr = append(kept.Attr, a)
			}
		}
	}
	if as == "a" && t.Type != html.EndTagToken && attribute(kept.Attr, "href") == "" {
		return // it would link to the page itself
	}
	s.tags++
	s.html.WriteString(kept.String())
}

func attribute(all []html.Attribute, key string) string {
	for _, a := range all {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func collapseSpace(text string) string { return strings.Join(strings.Fields(text), " ") }
