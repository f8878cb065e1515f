package cli

import (
	"os"
	"regexp"
	"strings"

	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
)

// partsOf finds what a line mentions: @PATH for any file or folder, and the bare
// path of an image, as a terminal writes it when one is dropped or pasted there.
func partsOf(line, workspace, home string) (parts []core.Part) {
	words := regexp.MustCompile(`@?(?:'[^'\n]+'|"[^"\n]+"|(?:\\ |[^\s'"])+)`)
	image := regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp)$`)
	done := 0
	for _, at := range words.FindAllStringIndex(line, -1) {
		word := strings.TrimRight(line[at[0]:at[1]], ",.:;?!)")
		name, marked := strings.CutPrefix(word, "@")
		if name = strings.ReplaceAll(strings.Trim(name, `'"`), `\ `, " "); name == "" || !marked && !image.MatchString(name) {
			continue
		}
		name = settings.Locate(name, workspace, home)
		if _, err := os.Stat(name); err == nil {
			parts, done = append(parts, core.Part{Text: line[done:at[0]]}, core.Part{Path: name}), at[0]+len(word)
		}
	}
	return append(parts, core.Part{Text: line[done:]})
}
