package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// pickSession stands for the ID of a --resume that has none.
const pickSession = "?"

// spellOut adds what a user at a terminal may leave out: the word "chat", and the ID after its --resume.
// Pflag's own way to make a value optional would take the ID in "--resume ID" for a prompt.
func spellOut(root *cobra.Command, args []string) []string {
	if !atTerminal() {
		return args
	}
	cmd, _, _ := root.Find(args) // running it reports a wrong word
	flagsFirst := len(args) == 0 || strings.HasPrefix(args[0], "-")
	if cmd == root && flagsFirst && !slices.ContainsFunc(args, isRootFlag) {
		args = slices.Concat([]string{"chat"}, args)
	} else if cmd.Name() != "chat" {
		return args
	}
	i := slices.Index(args, "--resume")
	if i < 0 || slices.Contains(args[:i], "--") || i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
		return args
	}
	return slices.Insert(slices.Clone(args), i+1, pickSession)
}

func isRootFlag(arg string) bool {
	return slices.Contains([]string{"-h", "--help", "-v", "--version"}, arg)
}
