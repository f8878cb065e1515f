package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/memory"
	"github.com/tenon/tenon/internal/phrase"
)

// memoryCommands is what the subcommands of "tenon memory" share.
type memoryCommands struct {
	flags  settings.Flags
	asJSON bool
	app    *assemble.App
	memory.Store
}

func memoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "memory", Short: "List, search and forget the notes that outlast a session",
		Long: "List, search and forget the notes that outlast a session. They are this project's, " +
			"unless --memory names others.",
		Example: `  tenon memory list
  tenon memory search how to release
  tenon memory forget 12`,
	}
	var n memoryCommands
	cmd.AddCommand(n.list(), n.search(), n.forget(), n.prune(), consolidateCommand())
	return cmd
}

// command gives cmd the flags of all, and a body that finds the namespace open.
func (n *memoryCommands) command(cmd *cobra.Command, body runFunc) *cobra.Command {
	n.flags.AddMemory(cmd.Flags())
	cmd.Flags().BoolVar(&n.asJSON, "json", false, "print the notes as a JSON array")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := os.Getwd()
		if err == nil {
			n.app, err = assemble.New(n.flags, cmd.CommandPath(), true)
		}
		if err != nil {
			return err
		}
		o, err := n.app.Memory.Options(dir)
		if err != nil {
			return err
		}
		n.Store = n.app.Memory.Store(o)
		return body(cmd, args)
	}
	return cmd
}

// print shows each note whole, since what a model is told must be open to the user.
func (n *memoryCommands) print(cmd *cobra.Command, notes []memory.Note, remark string) error {
	defer fmt.Fprintln(cmd.ErrOrStderr(), program.Printable(n.app.Settings.Secrets.Mask(remark)))
	for i := range notes {
		notes[i].Text = n.app.Settings.Secrets.Mask(notes[i].Text)
	}
	if n.asJSON {
		return program.WriteJSON(cmd.OutOrStdout(), append([]memory.Note{}, notes...))
	}
	if len(notes) == 0 {
		return nil
	}
	const row = "%-6v %-8v %-6v %v\n"
	var table strings.Builder
	fmt.Fprintf(&table, row, "ID", "AGE", "SCORE", "NOTE")
	for _, note := range notes {
		text := program.PrintableTo(cmd.OutOrStdout(), note.Text)
		fmt.Fprintf(&table, row, note.ID, age(note.Noted), fmt.Sprintf("%.2f", note.Score), text)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), table.String())
	return err
}

func (n *memoryCommands) list() *cobra.Command {
	return n.command(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the notes, the latest first", Args: cobra.NoArgs,
		Example: `  tenon memory list
  tenon memory list --memory work --json`,
	}, func(cmd *cobra.Command, _ []string) error {
		notes, err := n.List(cmd.Context())
		if err != nil {
			return err
		}
		remark := fmt.Sprintf("%s has %s.", n.Name, phrase.Count(len(notes), "note"))
		others := slices.DeleteFunc(n.app.Memory.Names(), func(name string) bool { return name == n.Name })
		if len(others) > 0 {
			remark += " Others, for --memory: " + strings.Join(others, ", ")
		}
		return n.print(cmd, notes, remark)
	})
}

func (n *memoryCommands) search() *cobra.Command {
	var limit uint
	cmd := n.command(&cobra.Command{
		Use: "search TEXT...", Short: "Find notes as the model's recall does, the best first",
		Args:    needs("the words to look for", true),
		Example: "  tenon memory search how to release",
	}, func(cmd *cobra.Command, args []string) error {
		if err := checkQuery(args); err != nil {
			return err
		}
		const all = 1 << 20
		found, err := n.Search(cmd.Context(), strings.Join(args, " "), int(cmp.Or(min(limit, all), all)))
		if err != nil {
			return err
		}
		remark := fmt.Sprintf("Found %s in %s.", phrase.Count(len(found.Notes), "note"), n.Name)
		if found.EmbedErr != nil {
			remark += " " + n.ByWordsAlone(found.EmbedErr)
		}
		return n.print(cmd, found.Notes, remark)
	})
	cmd.Flags().UintVarP(&limit, "limit", "n", 10, "at most `N` notes; 0 for all")
	return cmd
}

func (n *memoryCommands) forget() *cobra.Command {
	return n.command(&cobra.Command{
		Use: "forget ID...", Aliases: []string{"rm"}, Short: "Remove notes for good",
		Args:    needs(`the IDs of notes, as "tenon memory list" shows them`, true),
		Example: "  tenon memory forget 12 40",
	}, func(cmd *cobra.Command, args []string) error {
		var ids []int64
		for _, arg := range args {
			id, err := strconv.ParseInt(arg, 10, 64)
			if err != nil {
				return program.Misuse(`%.80q is no note's ID; "tenon memory search" finds a note by its words`, arg)
			}
			ids = append(ids, id)
		}
		gone, err := n.Forget(cmd.Context(), ids)
		if err != nil {
			return err
		}
		return n.print(cmd, gone, "Forgot "+phrase.Count(len(gone), "note")+".")
	})
}

func (n *memoryCommands) prune() *cobra.Command {
	var before moment
	var minScore float64
	var dryRun bool
	cmd := n.command(&cobra.Command{
		Use: "prune", Short: "Remove old or weak notes", Args: cobra.NoArgs,
		Long: "Remove old or weak notes. With both --older-than and --min-score, a note goes only if it is both.",
		Example: `  tenon memory prune --older-than 90d --dry-run
  tenon memory prune --older-than 30d --min-score 0.3
  tenon memory prune --older-than 0s     all of them`,
	}, func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("min-score") && (minScore <= 0 || minScore > 1 || math.IsNaN(minScore)) {
			return program.Misuse("--min-score must be above 0 and at most 1")
		}
		if before.IsZero() && minScore == 0 {
			return program.Misuse("say which notes to remove, with --older-than, --min-score or both")
		}
		gone, err := n.Prune(cmd.Context(), before.Time, minScore, dryRun)
		if err != nil {
			return err
		}
		verb := "Removed "
		if dryRun {
			verb = "Would remove "
		}
		return n.print(cmd, gone, verb+phrase.Count(len(gone), "note")+".")
	})
	cmd.Flags().Var(&before, "older-than",
		"remove the notes last used before `WHEN`: an age such as 12h, 30d or 2w, or a date")
	cmd.Flags().Float64Var(&minScore, "min-score", 0, "remove the notes whose score is under `X`, from 0 to 1")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be removed")
	return cmd
}

func consolidateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "consolidate", Short: "Have the recent sessions' lasting facts noted now, which costs tokens",
		Args: cobra.NoArgs,
		Long: "Have the recent sessions' lasting facts noted now, in every project, " +
			"each by the model that it ran on. It costs tokens.",
		Example: "  tenon memory consolidate",
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
			done, err := app.Memory.Consolidate(cmd.Context())
			fmt.Fprintf(cmd.OutOrStdout(), "Added %s from %s: %s.\n",
				phrase.Count(done.Notes, "note"), phrase.Count(done.Requests, "request"), memory.DescribeUsage(done.Spent))
			if err != nil {
				return errors.New(app.Settings.Secrets.Mask(err.Error()))
			}
			return nil
		}),
	}
}
