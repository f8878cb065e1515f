package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/cli/internal/timeline"
	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
)

func exportCommand() *cobra.Command {
	var asJSON bool
	var format, output string
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a session as Markdown to read, or as JSON to import",
		Args: needs(oneID, false), ValidArgsFunction: completeOneSession,
		Long: "Write a session as Markdown to read, or as JSON to import. " +
			"Keys and tokens that tenon knows or recognises are masked.\n" +
			"The rest of what the model read and wrote is in it, so look before you share it.",
		Example: `  tenon sessions export 3fa9 > session.md
  tenon sessions export 3fa9 -o session.json
  tenon sessions export 3fa9 --json | ssh desk 'cd project && tenon sessions import -'`,
		RunE: withSession(func(cmd *cobra.Command, app *assemble.App, id string) (err error) {
			if asJSON || format == "" && strings.EqualFold(filepath.Ext(output), ".json") {
				format = "json"
			}
			toStdout := output == "" || output == "-"
			var write func(io.Writer) error
			switch strings.ToLower(format) {
			case "json":
				write, err = exportJSON(app, id)
			case "", "markdown", "md":
				var to io.Writer // nil for a file
				if toStdout {
					to = cmd.OutOrStdout()
				}
				write, err = exportMarkdown(app, id, to)
			default:
				err = program.Misuse("there is no format %.40q; use markdown or json", format)
			}
			if err != nil {
				return err
			}
			if toStdout {
				return write(cmd.OutOrStdout())
			}
			file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
			if err != nil {
				return fmt.Errorf("%w; name a file that you can write", err)
			}
			if err := errors.Join(write(file), file.Close()); err != nil {
				return fmt.Errorf("%s is not complete: %w", output, err)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&format, "format", "",
		"the `FORMAT`: markdown or json (default: markdown, or json for a file named .json)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "short for --format json")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to standard output")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	complete(cmd, "format", cobra.FixedCompletions([]string{"markdown", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// exportJSON is safe for a terminal, as all that tenon prints is.
func exportJSON(app *assemble.App, id string) (write func(io.Writer) error, err error) {
	encode, err := app.Host.Archive().Export(id)
	if err != nil {
		return nil, err
	}
	return func(to io.Writer) error {
		out := bufio.NewWriterSize(to, 64<<10)
		if err := encode(program.JSONWriter{Out: out}); err != nil {
			return err
		}
		return out.Flush()
	}, nil
}

// exportMarkdown is safe for screen, if that is a terminal.
func exportMarkdown(app *assemble.App, id string, screen io.Writer) (write func(io.Writer) error, err error) {
	stored, err := app.Host.Archive().Read(id)
	if err != nil {
		return nil, err
	}
	return func(to io.Writer) error {
		page := printer{bufio.NewWriter(to), screen}
		timeline.Markdown(page, id, stored)
		return page.out.Flush()
	}, nil
}

func importCommand() *cobra.Command {
	var workspace string
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Add a session from its JSON export, and print its ID",
		Args: needs("one file, or - for standard input", false),
		Long: "Add a session from its JSON export, and print its ID. It becomes a session of the current folder.\n" +
			"It runs nothing, and brings no mode, approval, further folder or system prompt with it.",
		Example: `  tenon sessions import session.json
  tenon chat --resume "$(tenon sessions import session.json --workspace ~/project)"`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: withApp(func(cmd *cobra.Command, app *assemble.App, args []string) error {
			dir, err := filepath.Abs(workspace)
			if err != nil {
				return err
			}
			from := cmd.InOrStdin()
			if args[0] != "-" {
				f, err := os.Open(args[0])
				if err != nil {
					return fmt.Errorf("%w; check the name", err)
				}
				defer f.Close()
				from = f
			}
			id, notes, err := app.Host.Archive().Import(from, dir)
			if err != nil {
				return fmt.Errorf("%s is not imported: %w", args[0], err)
			}
			for _, note := range notes {
				fmt.Fprintln(cmd.ErrOrStderr(), program.Printable(note))
			}
			fmt.Fprintln(cmd.OutOrStdout(), id)
			return nil
		}),
	}
	cmd.Flags().StringVar(&workspace, "workspace", ".", "make it a session of `DIR`")
	_ = cmd.MarkFlagDirname("workspace") // it is declared
	return cmd
}
