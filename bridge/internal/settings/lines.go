package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// maxMistakes is how many of a file's mistakes are named at once.
const maxMistakes = 10

// maxDepth is past the depth of any setting.
const maxDepth = 8

// lines has the line on which each key of a file first stands. Keys are in lower
// case, since the decoder takes them in any.
type lines map[string]int

func linesOf(content []byte) lines {
	found, line, counted := lines{}, 1, 0
	var note func(at key, n *unstable.Node) key
	note = func(at key, n *unstable.Node) key {
		for parts := n.Key(); parts.Next() && len(at) < maxDepth; {
			offset := max(int(parts.Node().Raw.Offset), counted)
			line, counted = line+bytes.Count(content[counted:offset], []byte("\n")), offset
			at = at.with(string(parts.Node().Data))
			name := strings.ToLower(at.String())
			found[name] = cmp.Or(found[name], line)
		}
		if n.Kind == unstable.KeyValue && n.Value().Kind == unstable.InlineTable {
			for pairs := n.Value().Children(); pairs.Next(); {
				note(at, pairs.Node())
			}
		}
		return at
	}
	var parser unstable.Parser
	var table key
	for parser.Reset(content); parser.NextExpression(); {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			note(table, n)
		} else {
			table = note(nil, n)
		}
	}
	return found
}

// of is the line of k, or else of the nearest table that would hold it.
func (l lines) of(k key) int {
	for ; len(k) > 0; k = k[:len(k)-1] {
		if line := l[strings.ToLower(k.String())]; line > 0 {
			return line
		}
	}
	return 0
}

// mistake is what is wrong with a key or its value.
type mistake struct {
	key key
	err error
}

// locate makes one error of a file's mistakes, each on a line of its own, or nil if there are none.
func locate(path string, content []byte, mistakes []mistake) error {
	if len(mistakes) == 0 {
		return nil
	}
	at := linesOf(content)
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return at.of(a.key) - at.of(b.key) })
	var errs []error
	for _, m := range mistakes[:min(len(mistakes), maxMistakes)] {
		errs = append(errs, fmt.Errorf("%s, line %d: %w", path, at.of(m.key), m.err))
	}
	if len(mistakes) > maxMistakes {
		errs = append(errs, fmt.Errorf("%s has more mistakes; mend these to see them", path))
	}
	return errors.Join(errs...)
}
