package lsp

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/fileuri"
)

// position counts lines, and UTF-16 units in a line, from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct{ Start, End position }

func uriOf(path string) string { return fileuri.Of(path).String() }

// pathOf is "" for what is no local file. Servers spell one URI in many ways, so only paths are compared.
func pathOf(uri string) string {
	path, _, ok := fileuri.Parse(uri)
	if !ok {
		return ""
	}
	if drive := filepath.VolumeName(path); len(drive) == len("c:") {
		path = strings.ToUpper(drive) + path[len(drive):]
	}
	return filepath.Clean(path)
}

// columnOf counts characters from 1, up to an offset in UTF-16 units.
func columnOf(line string, units int) int {
	column := 1
	for _, r := range line {
		units -= utf16.RuneLen(r)
		if units < 0 {
			break
		}
		column++
	}
	return column
}

// locate finds a name as a whole word on a line, counted from 1. Of "pkg.Name" it is the last part that counts.
func locate(text string, line int, name string) (position, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if line > len(lines) {
		return position{}, fmt.Errorf("it has only %d lines; read it again", len(lines))
	}
	inWord := func(r rune) bool { return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.N, unicode.M) }
	source := lines[line-1]
	for at := range source {
		rest, found := strings.CutPrefix(source[at:], name)
		before, _ := utf8.DecodeLastRuneInString(source[:at])
		after, _ := utf8.DecodeRuneInString(rest)
		if found && !inWord(before) && !inWord(after) {
			at += strings.LastIndexAny(name, ".:") + 1
			return position{line - 1, len(utf16.Encode([]rune(source[:at])))}, nil
		}
	}
	return position{}, fmt.Errorf(
		"line %d does not hold the name %.80q; read it again, and give a line where the name stands", line, name)
}
