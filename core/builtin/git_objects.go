package builtin

import (
	"context"
	"slices"
	"strings"
)

// This file reads how git names objects and lists differences. It reads the content of none.

// rawChanges are the options that make a diff in the form that eachChange parses. With them git reads no content.
var rawChanges = []string{"--raw", "-z", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", "-O/dev/null"}

// gitChange is a file in a list of differences.
type gitChange struct {
	name   string   // from the top of the repository
	onDisk bool     // git would read its new content from the working tree
	blobs  []string // the hashes of those of its sides that git holds
}

// eachChange calls changed for each file of a diff. Args must include rawChanges.
func (r *gitRepo) eachChange(ctx context.Context, stdin string, changed func(gitChange), args ...string) error {
	// Each entry is followed by one or two names.
	namesLeft := 0
	var change gitChange
	return r.eachField(ctx, stdin, func(field string) {
		if namesLeft > 0 {
			namesLeft--
			change.name = field
			changed(change)
			return
		}
		entry := strings.Fields(field) // modes, hashes and a letter
		if len(entry) < 5 {
			return
		}
		hash, status := entry[len(entry)-2], entry[len(entry)-1]
		change.onDisk = status != "D" && isNullHash(hash)
		change.blobs = slices.DeleteFunc(entry[len(entry)/2:len(entry)-1], isNullHash)
		namesLeft = 1
		// A log that follows a file gives both names of a rename or a copy.
		if !strings.Contains(field, "::") && strings.ContainsAny(status, "RC") {
			namesLeft = 2
		}
	}, args...)
}

// isNullHash reports whether a hash stands for a side that is missing, or is on the disk.
func isNullHash(hash string) bool { return strings.Trim(hash, "0") == "" }

// objectTypes gives "commit", "tree" or "blob" for each name, or "" if it names no object.
func (r *gitRepo) objectTypes(ctx context.Context, names []string) ([]string, error) {
	kinds := make([]string, len(names))
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return kinds, nil
	}
	// The first line follows a tag. The second is for COMMIT:PATH, which would take that suffix for part of the path.
	var input strings.Builder
	for _, name := range names {
		name = strings.ReplaceAll(name, "\n", " ")
		input.WriteString(name + "^{}\n" + name + "\n")
	}
	spec := r.spec([]string{"cat-file", "--batch-check=%(objecttype)"})
	spec.Stdin = strings.NewReader(input.String())
	p, err := collect(ctx, spec, maxCollected)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(p.out, "\n")
	if len(lines) <= 2*len(names) {
		// It stops at some names that are no object, such as a path above the repository.
		return nil, failureOf("cat-file", p.code, p.stderr)
	}
	for i := range names {
		for _, line := range lines[2*i : 2*i+2] {
			if kinds[i] == "" && slices.Contains([]string{"commit", "tree", "blob"}, line) {
				kinds[i] = line
			}
		}
	}
	return kinds, nil
}

// splitObject splits COMMIT:PATH, :PATH and :STAGE:PATH. A colon in braces, or in :/TEXT, is part of a revision.
func splitObject(operand string) (revision, name string, isFile bool) {
	depth := 0
	for i, c := range operand {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c != ':' || depth > 0:
		case i > 0:
			return operand[:i], operand[i+1:], true
		case len(operand) > 1 && strings.ContainsRune("/(!^", rune(operand[1])): // or a pathspec
			return operand, "", false
		case len(operand) > 2 && operand[2] == ':' && strings.ContainsRune("0123", rune(operand[1])):
			return "", operand[3:], true
		default:
			return "", operand[1:], true
		}
	}
	return operand, "", false
}

// revisionsOf lists what the operands before "--" could name, with the two ends of a range apart.
func revisionsOf(operands []string) (revisions []string) {
	for _, operand := range upTo(operands, "--") {
		revisions = append(revisions, operand)
		if from, to, isRange := strings.Cut(strings.TrimPrefix(operand, "^"), ".."); isRange || from != operand {
			revisions = append(revisions, from, strings.TrimPrefix(to, "."))
		}
	}
	return revisions
}

// upTo returns the words before the first end, or all of them if there is none.
func upTo(words []string, end string) []string {
	if i := slices.Index(words, end); i >= 0 {
		return words[:i]
	}
	return words
}
