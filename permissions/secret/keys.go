package secret

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions/ansi"
)

// A line of a private key looks like any other base64. It is recognised by the
// BEGIN or END line beside it, or else because the key was learned from its file.

const (
	keyMark = "PRIVATE KEY"
	dashes  = "-----"

	minKeyLine  = 40  // characters in any line of a key but its last
	minLastLine = 8   // a shorter one holds too little to matter
	pemWidth    = 64  // characters in a full line of PEM
	maxKeyLine  = 76  // the widest that base64 is wrapped
	maxKeyGap   = 300 // bytes between two lines of a key, for headers, quotes and a search's file names
	chunkSize   = 16  // the pieces by which a part of a line is looked up

	// encodedBegin is "-----BEGIN" in base64, as a Kubernetes secret holds it.
	encodedBegin = "LS0tLS1CRUdJTi"
)

// base64Runs yields each stretch of base64 characters that is at least minLastLine long.
func base64Runs(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; at < len(text); at++ {
			if text[at] == '\\' && at+1 < len(text) && strings.IndexByte("nrt", text[at+1]) >= 0 {
				at++ // the letter of an escape
				continue
			}
			run := span{at, at}
			for run.to < len(text) && (isAlphanumeric(text[run.to]) || text[run.to] == '+' || text[run.to] == '/') {
				run.to++
			}
			for run.len() > 0 && run.to < len(text) && text[run.to] == '=' {
				run.to++
			}
			if run.len() >= minLastLine && !yield(run) {
				return
			}
			at = max(at, run.to-1)
		}
	}
}

// endsLine reports whether a run is the last thing on its line or in its string, as a folder's name is not.
func endsLine(text string, run span) bool {
	rest := text[run.to:]
	return rest == "" || strings.IndexByte("\r\n\\\"'` <$&", rest[0]) >= 0 || strings.HasPrefix(rest, dashes)
}

// markedKeyLines finds the lines that follow a private key's BEGIN line or come before
// its END line, one by one, so that they may be numbered, quoted or cut off.
func markedKeyLines(text string) (lines []span) {
	if !strings.Contains(text, keyMark) {
		return nil
	}
	pieces := strings.Split(text, dashes)
	// isLabel reports whether a piece is the text between the dashes of a private key's BEGIN or END line.
	isLabel := func(i int, word string) bool {
		if i < 0 || i >= len(pieces) {
			return false
		}
		label := strings.TrimLeft(pieces[i], "-") // a diff or a search may put a dash before the line
		return strings.HasPrefix(label, word) && strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), keyMark)
	}
	at := 0
	for i, piece := range pieces {
		afterBegin := isLabel(i-1, "BEGIN")
		beforeEnd := isLabel(i+1, "END")
		if afterBegin || beforeEnd {
			for _, line := range keyBody(piece, afterBegin, beforeEnd) {
				lines = append(lines, span{at + line.from, at + line.to})
			}
		}
		at += len(piece) + len(dashes)
	}
	return lines
}

// keyBody finds a key's unbroken row of lines: at the start of a text that follows a BEGIN line,
// or else at the end of a text that comes before an END line.
func keyBody(text string, afterBegin, beforeEnd bool) (lines []span) {
	var short span // the run after the last full line, which may be the key's last line
	rowEnd := 0
	for run := range base64Runs(text) {
		if !endsLine(text, run) {
			continue
		}
		continuesRow := run.from-rowEnd <= maxKeyGap
		switch {
		case run.len() < minKeyLine:
			if len(lines) > 0 && short.from < rowEnd && continuesRow {
				short = run
			}
		case continuesRow:
			lines = append(lines, run)
			rowEnd = run.to
		case !afterBegin: // the row so far was not the one that leads to the END line
			lines = []span{run}
			rowEnd = run.to
		}
	}
	if beforeEnd && short.from > rowEnd {
		lines = append(lines, short)
		rowEnd = short.to
	}
	if !afterBegin && len(text)-rowEnd > maxKeyGap {
		return nil
	}
	return lines
}

// learnKeys makes the lines of each private key in text known, wherever they turn up later.
func (m *Masker) learnKeys(text string) {
	for _, line := range markedKeyLines(text) {
		m.learnLine(line.of(text))
	}
}

func (m *Masker) learnLine(line string) {
	line = strings.Clone(line) // or it would keep its whole file in memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keys == nil {
		m.keys = map[string]string{}
	}
	m.keys[line] = line
	for chunk := range slices.Chunk([]byte(line), chunkSize) {
		if len(chunk) == chunkSize {
			m.keys[string(chunk)] = line
		}
	}
}

// isKeyLine reports whether run is a line of a learned key, a part of one, or several that were joined. A line of
// the key's certificate is none of those, though the two share some bytes. The caller holds the lock.
func (m *Masker) isKeyLine(run string) bool {
	if m.keys[run] != "" {
		return true
	}
	for at := 0; at <= maxKeyLine && at+chunkSize <= len(run); at++ {
		line := m.keys[run[at:at+chunkSize]]
		joined := len(run) > maxKeyLine+1 && len(line) >= minKeyLine && strings.HasPrefix(run[at:], line)
		if joined || strings.Contains(line, run) {
			return true
		}
	}
	return false
}

// keyLinesIn finds all that text shows of private keys. The caller holds the lock.
func (m *Masker) keyLinesIn(text string) (lines []span) {
	if len(m.keys) > 0 || strings.Contains(text, encodedBegin) {
		for run := range base64Runs(text) {
			switch {
			case m.isKeyLine(run.of(text)), isEncodedKey(run.of(text)):
				lines = append(lines, run)
			case text[run.from] == '+' && m.isKeyLine(text[run.from+1:run.to]): // in a diff
				lines = append(lines, span{run.from + 1, run.to})
			}
		}
	}
	return append(lines, markedKeyLines(text)...)
}

// MaskKeys is Mask for private keys alone, which costs little while none is known.
func (m *Masker) MaskKeys(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return replaceSpans(text, m.keyLinesIn(text), maskOf)
}

// isEncodedKey recognises a whole key file in base64.
func isEncodedKey(run string) bool {
	const head = 56 // enough for the longest BEGIN line
	if len(run) < head || !strings.HasPrefix(run, encodedBegin) {
		return false
	}
	begin, _ := base64.StdEncoding.DecodeString(run[:head]) // what it decodes before an error is enough
	return strings.Contains(string(begin), keyMark)
}

// StrayLines returns the lines of wrapped base64 in text that could be a private key's, and
// that Mask would leave as they are. Only the files that they came from can tell.
func (m *Masker) StrayLines(text string) (lines []string) {
	text = ansi.Strip(text)
	m.mu.RLock()
	defer m.mu.RUnlock()
	for run := range base64Runs(text) {
		line := run.of(text)
		if len(line) < chunkSize || len(line) > maxKeyLine+1 || !endsLine(text, run) || m.isKeyLine(line) {
			continue
		}
		mixedCase := line != strings.ToLower(line) && line != strings.ToUpper(line)
		isRandom := 4*classChanges(line) >= len(line) // a name in camel case changes class less often
		if mixedCase && isRandom && !isChecksum(text[:run.from]) {
			lines = append(lines, line)
		}
	}
	return lines
}

// isChecksum reports whether a lock file would put a hash after this text.
func isChecksum(before string) bool {
	labels := []string{"h1:", "sha1-", "sha256-", "sha384-"}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.HasSuffix(before, label) })
}

// Suspect takes stray lines for a key's, so that they are masked. It is for when their files cannot be searched.
func (m *Masker) Suspect(lines []string) {
	for _, line := range lines {
		if len(line) >= pemWidth { // what is shorter is more often an ID
			m.learnLine(line)
		}
	}
}
