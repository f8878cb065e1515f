package paint

// GitHub's tables and strikethrough, as goldmark parsers. goldmark's own come in a
// package that spends a millisecond of every start, and drop the cells past a table's last column.

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// tables cuts a table from the end of a paragraph.
type tables struct{}

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source, parent := reader.Source(), paragraph.Parent()
	lines := paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	for rule := 1; rule < len(lines); rule++ {
		table := gfm.NewTable()
		table.Alignments = alignments(source, lines[rule])
		if table.Alignments == nil || len(cells(source, lines[rule-1])) != len(table.Alignments) {
			continue
		}
		table.SetPos(paragraph.Pos())
		for _, line := range append([]text.Segment{lines[rule-1]}, lines[rule+1:]...) {
			table.AppendChild(table, row(source, line, table.Alignments))
		}
		parent.ReplaceChild(parent, paragraph, table)
		if rule > 1 { // in a new node, or a --- below the table would make these lines a heading there
			above := ast.NewParagraph()
			above.Lines().AppendAll(lines[:rule-1])
			parent.InsertBefore(parent, table, above)
			parser.NewParagraphParser().Close(above, reader, pc)
		}
		return
	}
}

// alignments reads the rule below a table's headings, and is nil for any other line.
func alignments(source []byte, line text.Segment) (list []gfm.Alignment) {
	if all := line.Value(source); !bytes.Contains(all, []byte("|")) || len(bytes.Trim(all, "|:- \t\n")) > 0 {
		return nil
	}
	for _, cell := range cells(source, line) {
		dashes, left := bytes.CutPrefix(cell.Value(source), []byte(":"))
		dashes, right := bytes.CutSuffix(dashes, []byte(":"))
		switch {
		case len(dashes) == 0 || len(bytes.Trim(dashes, "-")) > 0:
			return nil
		case left && right:
			list = append(list, gfm.AlignCenter)
		case right:
			list = append(list, gfm.AlignRight)
		default:
			list = append(list, gfm.AlignLeft)
		}
	}
	return list
}

// row gives its last cell all that is left of the line, as a | in code is enough to make too many.
func row(source []byte, line text.Segment, columns []gfm.Alignment) ast.Node {
	row, found := gfm.NewTableRow(columns), cells(source, line)
	row.SetPos(line.Start)
	for i, segment := range found[:min(len(found), len(columns))] {
		if i == len(columns)-1 {
			segment.Stop = found[len(found)-1].Stop
		}
		cell := gfm.NewTableCell()
		cell.Lines().Append(segment)
		row.AppendChild(row, cell)
	}
	return row
}

// cells splits a line at each | that has no backslash. The outer ones are optional.
func cells(source []byte, line text.Segment) (list []text.Segment) {
	trimmed := func(start, stop int) text.Segment {
		segment := text.NewSegment(start, stop)
		segment = segment.TrimLeftSpace(source)
		return segment.TrimRightSpace(source)
	}
	line = trimmed(line.Start, line.Stop)
	start := line.Start
	for at := start; at < line.Stop; at++ {
		switch source[at] {
		case '\\':
			at++
		case '|':
			if at > line.Start {
				list = append(list, trimmed(start, at))
			}
			start = at + 1
		}
	}
	if start < line.Stop {
		list = append(list, trimmed(start, line.Stop))
	}
	return list
}

// tildes parses ~~this~~. One tilde is left alone: it is far more often "about" or a home folder.
type tildes struct{}

func (tildes) Trigger() []byte                           { return []byte("~") }
func (tildes) IsDelimiter(b byte) bool                   { return b == '~' }
func (tildes) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (tildes) OnMatch(int) ast.Node                      { return gfm.NewStrikethrough() }

func (t tildes) Parse(_ ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	const length = 2
	line, at := reader.PeekLine()
	before := reader.PrecendingCharacter()
	if before == '~' {
		return nil
	}
	run := parser.ScanDelimiter(line, before, length, t)
	if run == nil || run.Length != length {
		return nil
	}
	run.Segment = text.NewSegment(at.Start, at.Start+length)
	reader.Advance(length)
	pc.PushDelimiter(run)
	return run
}
