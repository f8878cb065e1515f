package web

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
)

// Past these, a page is given as plain text.
const (
	maxTags  = 200_000
	maxDepth = 100
)

const maxSpan = 20 // columns

var blankLines = regexp.MustCompile(`\n\s*\n`)

// toMarkdown converts the page found at a URL. One that would cost too much to convert is given as plain text.
func toMarkdown(ctx context.Context, page string, at *url.URL) (string, error) {
	s := simplify(page)
	if u, err := at.Parse(s.base); err == nil && len(s.base) <= maxURL {
		at = u
	}
	var doc *html.Node
	if s.tags <= maxTags {
		doc, _ = html.Parse(stoppable{ctx, strings.NewReader(s.html.String())}) // nil if it is too deep
	}
	var text string
	if doc != nil && fillRowSpans(doc) && weight(doc, maxDepth, len(at.String())) <= 4*maxBody {
		out, err := newConverter().ConvertNode(doc, converter.WithDomain(at.String()))
		if err != nil {
			return "", err
		}
		text = string(out)
	} else {
		text = strings.TrimSpace(blankLines.ReplaceAllString(s.plain.String(), "\n"))
	}
	if s.title != "" && text != "" {
		text = "Title: " + s.title + "\n\n" + text
	}
	return text, ctx.Err()
}

func newConverter() *converter.Converter {
	commonMark := commonmark.NewCommonmarkPlugin(
		commonmark.WithListEndComment(false),
		commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
		commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
	)
	conv := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), strikethrough.NewStrikethroughPlugin(), commonMark),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	// A model reads this and nothing draws it, so text stays as written.
	// The base plugin escapes < and >, and these two transformers around it undo that.
	conv.Register.TextTransformer(replacing("&", "&amp;"), converter.PriorityEarly)
	conv.Register.TextTransformer(replacing("&amp;", "&", "&lt;", "<", "&gt;", ">"), converter.PriorityLate)
	conv.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	return conv
}

func replacing(pairs ...string) converter.HandleTextTransformFunc {
	replacer := strings.NewReplacer(pairs...)
	return func(_ converter.Context, text string) string { return replacer.Replace(text) }
}

// weight is about how many bytes converting n would handle, if each link grows by link bytes.
// A line is indented again at each level of a list or a quote. Nesting deeper than room weighs too much.
func weight(n *html.Node, room, link int) int64 {
	if room == 0 {
		return 8 * maxBody
	}
	sum := int64(len(n.Data) + strings.Count(n.Data, "\n")*(maxDepth-room))
	for _, a := range n.Attr {
		sum += int64(len(a.Val))
		if a.Key == "href" || a.Key == "src" {
			sum += int64(link)
		}
	}
	for child := range n.ChildNodes() {
		sum += weight(child, room-1, link)
	}
	return sum
}

// renderRow writes a row of a table, or its cells as blocks if it only lays a page out. The
// converter's own tables fill in a whole grid, which a few bytes of spans can make any size.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	var cells []string
	layout := false
	for cell := range row.ChildNodes() {
		if cell.Type != html.ElementNode {
			continue
		}
		for n := range cell.Descendants() {
			if n.Type == html.ElementNode && (n.Data == "pre" || n.Data == "table" || n.Data == "h1" || n.Data == "h2") {
				layout = true
			}
		}
		var out bytes.Buffer
		ctx.RenderChildNodes(ctx, &out, cell)
		cells = append(cells, out.String())
		cells = append(cells, make([]string, columnsOf(cell)-1)...)
	}
	text := "\n\n" + strings.Join(cells, "\n\n") + "\n\n"
	if !layout {
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(collapseSpace(cell), "|", `\|`)
		}
		text = "| " + strings.Join(cells, " | ") + " |\n"
		if row.PrevSibling == nil {
			text = "\n\n" + text + strings.Repeat("|---", len(cells)) + "|\n"
		}
	}
	_, _ = w.WriteString(text) // to memory
	return converter.RenderSuccess
}

// stoppable is a reader that fails once its context ends, which stops the parser when a call is cancelled.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p[:min(len(p), 4096)])
}
