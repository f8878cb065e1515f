// Package screen turns what a program prints for a terminal into the text that a person would be left
// looking at: no colours, and only the last state of what is redrawn. Of tenon it imports only ansi.
package screen

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/permissions/ansi"
)

const (
	height  = 200  // lines that the cursor can still go back to
	width   = 4096 // characters, after which a line can no longer be redrawn
	maxMove = 500  // the column up to which a move can pad a line
)

// controls are the characters that are not drawn.
const controls = "\x1b\n\r\b\a"

// Screen is the last lines of an output, and a cursor. The zero value is ready.
type Screen struct {
	lines     [][]rune // never empty once Next has begun
	cursor    position
	saved     position
	scrolled  []byte // what can no longer change, and has not been returned
	overwrote bool
}

type position struct{ row, column int }

// Next draws a piece of UTF-8 that ends inside no character or escape sequence.
// It returns the text that has scrolled out of the cursor's reach.
func (s *Screen) Next(piece string) string {
	if s.lines == nil {
		s.lines = [][]rune{nil}
	}
	for piece != "" {
		size := 1
		switch piece[0] {
		case ansi.Escape:
			size = s.obey(piece)
		case '\n':
			s.newLine()
		case '\r':
			s.cursor.column = 0
		case '\b':
			s.cursor.column = max(s.cursor.column-1, 0)
		case '\a':
		default:
			size = strings.IndexAny(piece, controls)
			if size < 0 {
				size = len(piece)
			}
			s.put(piece[:size])
		}
		piece = piece[size:]
	}
	return s.takeScrolled()
}

// Rest returns what is on the screen, and empties that.
func (s *Screen) Rest() string {
	s.scrollAll()
	return s.takeScrolled()
}

// Empty reports whether Rest would return nothing.
func (s *Screen) Empty() bool { return len(s.lines) == 0 || len(s.lines) == 1 && len(s.lines[0]) == 0 }

// Overwrote reports whether any character was put over another. The text may then hold words that were never printed whole.
func (s *Screen) Overwrote() bool { return s.overwrote }

func (s *Screen) takeScrolled() string {
	scrolled := string(s.scrolled)
	s.scrolled = s.scrolled[:0]
	return scrolled
}

func appendLine(text []byte, line []rune) []byte {
	for _, r := range line {
		text = utf8.AppendRune(text, r)
	}
	return text
}

// put draws text that has no controls.
func (s *Screen) put(text string) {
	line := s.lines[s.cursor.row]
	for _, r := range text {
		if s.cursor.column >= width {
			s.lines[s.cursor.row] = line
			s.scrollAll()
			line = line[:0]
		}
		for len(line) < s.cursor.column {
			line = append(line, ' ')
		}
		if s.cursor.column < len(line) {
			line[s.cursor.column] = r
			s.overwrote = true
		} else {
			line = append(line, r)
		}
		s.cursor.column++
	}
	s.lines[s.cursor.row] = line
}

func (s *Screen) newLine() {
	s.cursor = position{row: s.cursor.row + 1}
	if s.cursor.row < len(s.lines) {
		return
	}
	var line []rune
	if len(s.lines) == height {
		s.scrolled = appendLine(s.scrolled, s.lines[0])
		s.scrolled = append(s.scrolled, '\n')
		line = s.lines[0][:0]
		s.lines = s.lines[1:]
		s.cursor.row--
		s.saved.row--
	}
	s.lines = append(s.lines, line)
}

// scrollAll puts every line out of the cursor's reach. Of those below the cursor, it drops the last that are empty.
func (s *Screen) scrollAll() {
	last := len(s.lines) - 1
	for last > s.cursor.row && len(s.lines[last]) == 0 {
		last--
	}
	for i, line := range s.lines[:last+1] {
		s.scrolled = appendLine(s.scrolled, line)
		if i < last || i < len(s.lines)-1 && len(line) > 0 {
			s.scrolled = append(s.scrolled, '\n')
		}
	}
	s.lines = [][]rune{nil}
	s.cursor = position{}
	s.saved = position{}
}

// newPage stands for clearing the screen and for a jump to a row of it. What was there stays,
// as in a terminal's scrollback, since the output of an earlier command may be among it.
func (s *Screen) newPage() {
	s.cursor.row = len(s.lines) - 1
	if len(s.lines[s.cursor.row]) > 0 {
		s.newLine()
	}
	s.scrollAll()
}

// obey carries out the escape sequence that text begins with, and returns its length.
func (s *Screen) obey(text string) int {
	sequence := text[:ansi.Len(text)]
	switch sequence {
	case "":
		return 1
	case "\x1b7", "\x1b[s":
		s.saved = s.cursor
	case "\x1b8", "\x1b[u":
		s.moveTo(s.saved.row, s.saved.column)
	case "\x1bM":
		s.moveTo(s.cursor.row-1, s.cursor.column)
	case "\x1bc":
		s.newPage()
	default:
		s.control(parseControl(sequence))
	}
	return len(sequence)
}

// parseControl returns the final letter and the first parameter of a control sequence whose parameters are
// all numbers. Any other sequence neither moves nor erases, and gives no letter.
func parseControl(sequence string) (letter string, n int) {
	body, isControl := strings.CutPrefix(sequence, "\x1b[")
	letter = strings.TrimLeft(body, "0123456789;")
	if !isControl || len(letter) != 1 {
		return "", 0
	}
	if first, _, _ := strings.Cut(body[:len(body)-1], ";"); first != "" {
		n, _ = strconv.Atoi(first) // one that is too large gives the largest
	}
	return letter, min(n, width)
}

// control carries out a control sequence, given its final letter and its parameter.
func (s *Screen) control(letter string, n int) {
	row, column := s.cursor.row, s.cursor.column
	steps := max(n, 1)
	switch letter {
	case "A":
		s.moveTo(row-steps, column)
	case "B":
		s.moveTo(row+steps, column)
	case "C":
		s.moveTo(row, column+steps)
	case "D":
		s.moveTo(row, column-steps)
	case "E":
		s.moveTo(row+steps, 0)
	case "F":
		s.moveTo(row-steps, 0)
	case "G":
		s.moveTo(row, steps-1)
	case "H", "f":
		s.newPage()
	case "K":
		s.eraseInLine(n)
	case "J":
		if n > 0 {
			s.newPage()
			return
		}
		s.eraseInLine(0)
		s.lines = s.lines[:row+1]
	}
}

func (s *Screen) moveTo(row, column int) {
	s.cursor.row = min(max(row, 0), len(s.lines)-1)
	s.cursor.column = min(max(column, 0), max(len(s.lines[s.cursor.row]), maxMove))
}

// eraseInLine erases from the cursor on (0), up to the cursor (1), or the whole line (2).
func (s *Screen) eraseInLine(part int) {
	line := s.lines[s.cursor.row]
	before := len(line)
	switch {
	case part == 0:
		line = line[:min(s.cursor.column, len(line))]
	case part == 1 && s.cursor.column+1 < len(line):
		for i := range s.cursor.column + 1 {
			line[i] = ' '
		}
	default:
		line = line[:0]
	}
	s.overwrote = s.overwrote || len(line) < before
	s.lines[s.cursor.row] = line
}
