package notebook

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// editedCell is a cell of the text after an edit.
type editedCell struct {
	number int // that it had, or 0
	kind   string
	source []string // its lines, with their ends
}

// With returns the notebook's JSON for an edited Sources. A cell that keeps its number and its type
// also keeps its outputs and all else. Any other is a new one.
func (n *Notebook) With(sources string) (string, error) {
	edited, err := n.cellsOf(sources)
	if err != nil {
		return "", err
	}
	version := sha256.Sum256([]byte(n.json))
	var cells []string
	for i, e := range edited {
		source := strings.TrimSuffix(strings.Join(e.source, ""), "\n")
		if e.number > 0 && n.cells[e.number-1].Type == e.kind {
			cells = append(cells, n.withSource(n.cells[e.number-1], source))
		} else {
			cells = append(cells, n.newCell(fmt.Sprint(version, i), e.kind, source))
		}
	}
	return n.json[:n.list.from] + n.array(n.list, cells, 1) + n.json[n.list.to:], nil
}

// Check returns the error that With would, and is much quicker.
func (n *Notebook) Check(sources string) error {
	_, err := n.cellsOf(sources)
	return err
}

func (n *Notebook) cellsOf(sources string) ([]editedCell, error) {
	edited, err := split(sources)
	if err != nil {
		return nil, err
	}
	// A model that inserts a cell may count on from there, which would give each later cell another's outputs.
	used := map[int]bool{}
	for _, e := range edited {
		if e.number > len(n.cells) || used[e.number] {
			return nil, fmt.Errorf("cell %d would be there twice, or is not in the notebook; "+
				"leave the numbers as they are, and start a new cell with [cell: code] or [cell: markdown]", e.number)
		}
		used[e.number] = e.number > 0
	}
	return edited, nil
}

func split(sources string) (cells []editedCell, err error) {
	for line := range strings.Lines(sources) {
		match := cellLine.FindStringSubmatch(line)
		switch {
		case match != nil:
			number, _ := strconv.Atoi(match[1]) // a new cell has none
			cells = append(cells, editedCell{number: number, kind: match[2]})
		case len(cells) > 0:
			last := &cells[len(cells)-1]
			last.source = append(last.source, line)
		case strings.TrimSpace(line) != "":
			return nil, errors.New("text would come before the first cell; " +
				"start a new cell with the line [cell: code] or [cell: markdown]")
		}
	}
	return cells, nil
}

func (n *Notebook) withSource(c cell, source string) string {
	if source == string(c.Source) {
		return n.at(c.whole)
	}
	value := n.encode(source)
	if n.json[c.source.from] == '[' {
		stored := map[string]string{} // JSON has several ways to spell a line, and one that stays keeps its own
		for _, child := range n.children(c.source) {
			var line string
			_ = json.Unmarshal([]byte(n.at(child)), &line) // Parse has read it
			stored[line] = n.at(child)
		}
		var items []string
		for line := range strings.Lines(source) {
			if stored[line] == "" {
				stored[line] = n.encode(line)
			}
			items = append(items, stored[line])
		}
		value = n.array(c.source, items, 3)
	}
	return n.json[c.whole.from:c.source.from] + value + n.json[c.source.to:c.whole.to]
}

// newCell makes its ID from a seed that no other cell has had.
func (n *Notebook) newCell(seed, kind, source string) string {
	list := []string{}
	for line := range strings.Lines(source) {
		list = append(list, line)
	}
	fields := map[string]any{"cell_type": kind, "metadata": struct{}{}, "source": list}
	if kind == "code" {
		fields["execution_count"] = nil
		fields["outputs"] = []any{}
	}
	if n.hasIDs { // not random, so that a call that is prepared again makes the change that was approved
		sum := sha256.Sum256([]byte(seed))
		fields["id"] = fmt.Sprintf("%x", sum[:4])
	}
	return n.encode(fields)
}

// encode writes a value as Jupyter does, at the depth of a cell.
func (n *Notebook) encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(n.indent+n.indent, n.indent)
	_ = encoder.Encode(value) // it holds only strings, lists and maps
	return strings.TrimSuffix(out.String(), "\n")
}

// array lays items out like the array that they replace, which is at some depth in the file.
func (n *Notebook) array(old span, items []string, depth int) string {
	if len(items) == 0 {
		return "[]"
	}
	open, comma, closing := "[", ",", "]"
	if n.indent != "" {
		closing = "\n" + strings.Repeat(n.indent, depth) + "]"
		open = "[\n" + strings.Repeat(n.indent, depth+1)
	}
	was := n.children(old)
	if len(was) > 0 {
		open = n.json[old.from:was[0].from]
		closing = n.json[was[len(was)-1].to:old.to]
	}
	comma += open[1:]
	if len(was) > 1 {
		comma = n.json[was[0].to:was[1].from]
	}
	return open + strings.Join(items, comma) + closing
}
