package paint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	columnGap = 3 // " │ "
	narrowest = 8 // a column is not squeezed below this
)

// wholeRows finds tables as GitHub does, except that what a row has beyond its
// last column joins the last cell. GitHub drops it, and a | in code is enough for that.
type wholeRows struct{}

func (wholeRows) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	parent, next := paragraph.Parent(), paragraph.NextSibling()
	extension.NewTableParagraphTransformer().Transform(paragraph, reader, pc)
	table := parent.LastChild()
	if next != nil {
		table = next.PreviousSibling()
	}
	if table != ast.Node(paragraph) && paragraph.Parent() != nil {
		// The lines above the table get a node of their own, or a --- below it would make them a heading there.
		above := ast.NewParagraph()
		above.SetLines(paragraph.Lines())
		parent.ReplaceChild(parent, paragraph, above)
		parser.NewParagraphParser().Close(above, reader, pc)
	}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		if lines := row.LastChild().Lines(); lines.Len() > 0 {
			cell := lines.At(0)
			rest, _, _ := bytes.Cut(reader.Source()[cell.Stop:], []byte("\n"))
			lines.Set(0, cell.WithStop(cell.Stop+len(bytes.TrimRight(rest, "| \t"))))
		}
	}
}

// table narrows its widest columns until it fits, and wraps their cells.
func (p *page) table(table *gfm.Table, width int) []string {
	var cells [][][]span
	widths := make([]int, len(table.Alignments))
	for row, i := table.FirstChild(), bold; row != nil; row, i = row.NextSibling(), "" {
		var texts [][]span
		for cell := row.FirstChild(); cell != nil && len(texts) < len(widths); cell = cell.NextSibling() {
			spans := p.inline(nil, cell, i)
			for _, line := range p.wrap(spans, width, true) {
				widths[len(texts)] = max(widths[len(texts)], ansi.StringWidth(line), 1)
			}
			texts = append(texts, spans)
		}
		cells = append(cells, texts)
	}
	excess := columnGap*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0; excess-- {
		widest := slices.Max(widths)
		if widest <= narrowest {
			return p.records(cells, width)
		}
		widths[slices.Index(widths, widest)]--
	}
	var rows, rules []string
	for _, w := range widths {
		rules = append(rules, strings.Repeat("─", w))
	}
	for n, texts := range cells {
		rows = append(rows, p.tableRow(texts, widths, table.Alignments)...)
		if n == 0 {
			rows = append(rows, p.inked(dim, strings.Join(rules, "─┼─")))
		}
	}
	return rows
}

func (p *page) tableRow(cells [][]span, widths []int, aligned []gfm.Alignment) []string {
	columns, height := make([][]string, len(widths)), 0
	for c, spans := range cells {
		columns[c] = p.wrap(spans, widths[c], true)
		height = max(height, len(columns[c]))
	}
	rows := make([]string, height)
	for r := range rows {
		parts := make([]string, len(columns))
		for c, column := range columns {
			if r < len(column) {
				parts[c] = column[r]
			}
			spare, left := max(widths[c]-ansi.StringWidth(parts[c]), 0), 0
			switch aligned[c] {
			case gfm.AlignRight:
				left = spare
			case gfm.AlignCenter:
				left = spare / 2
			}
			parts[c] = strings.Repeat(" ", left) + parts[c] + strings.Repeat(" ", spare-left)
		}
		rows[r] = strings.TrimRight(strings.Join(parts, " "+p.inked(dim, "│")+" "), " ")
	}
	return rows
}

// records is a table for a window too narrow for its columns: each cell follows its heading.
func (p *page) records(cells [][][]span, width int) (rows []string) {
	if len(cells) == 1 {
		cells = append(cells, make([][]span, len(cells[0])))
	}
	for n, texts := range cells[1:] {
		if n > 0 {
			rows = append(rows, "")
		}
		for c, spans := range texts {
			rows = append(rows, p.wrap(slices.Concat(cells[0][c], []span{{text: ": "}}, spans), width, true)...)
		}
	}
	return rows
}
