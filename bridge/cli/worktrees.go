package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/worktree"
	"github.com/tenon/tenon/internal/subpath"
)

func openRepository(ctx context.Context, app *assemble.App) (*worktree.Repository, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return worktree.Open(ctx, dir, app.Environ())
}

func worktreesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worktrees", Short: "List and remove the git worktrees that sessions work in",
		Example: `  tenon chat --worktree fix-login
  tenon worktrees list
  tenon worktrees remove fix-login`,
	}
	cmd.AddCommand(listWorktreesCommand(), removeWorktreeCommand())
	return cmd
}

func inRepository(f func(*cobra.Command, *assemble.App, *worktree.Repository) error) runFunc {
	return withApp(func(cmd *cobra.Command, app *assemble.App, _ []string) error {
		repo, err := openRepository(cmd.Context(), app)
		if err != nil {
			return err
		}
		return f(cmd, app, repo)
	})
}

func listWorktreesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Args: cobra.NoArgs,
		Short:   "List this repository's worktrees, with the commits and files that only they have",
		Example: "  tenon worktrees list",
		RunE: inRepository(func(cmd *cobra.Command, app *assemble.App, repo *worktree.Repository) error {
			all, err := repo.List(cmd.Context())
			if err != nil {
				return err
			}
			if len(all) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), `There is no worktree. "tenon chat --worktree NAME" makes one.`)
				return nil
			}
			rows := [][]string{{"NAME", "BRANCH", "UNMERGED", "UNCOMMITTED", "FOLDER"}}
			for _, w := range all {
				work, problem := repo.Work(cmd.Context(), w)
				commits, files := fmt.Sprint(work.Commits), fmt.Sprint(len(work.Uncommitted))
				if problem != nil {
					commits, files = "?", "?"
					err = errors.Join(err, problem)
				}
				rows = append(rows, []string{w.Name, cmp.Or(w.Branch, "-"), commits, files, w.Path})
			}
			return errors.Join(printColumns(cmd, rows), err)
		}),
	}
}

func removeWorktreeCommand() *cobra.Command {
	var ignored bool
	cmd := &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm"}, Short: "Remove a worktree, unless it has work that would be lost",
		Args:    needs(`one worktree's name, as "tenon worktrees list" shows it`, false),
		Example: "  tenon worktrees remove fix-login\n  tenon worktrees remove fix-login --ignored",
		RunE: inRepository(func(cmd *cobra.Command, app *assemble.App, repo *worktree.Repository) error {
			w, err := repo.Find(cmd.Context(), cmd.Flags().Arg(0))
			if err != nil {
				return err
			}
			if err := checkNoTurnIn(app, w); err != nil {
				return err
			}
			keptBranch, err := repo.Remove(cmd.Context(), w, ignored)
			if err != nil {
				return err
			}
			said := "Removed " + w.Path + "."
			if keptBranch != "" {
				said += " Its branch " + keptBranch + " stays."
			}
			fmt.Fprintln(cmd.OutOrStdout(), program.Printable(said))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&ignored, "ignored", false, "also delete its own files that git ignores, such as a build's")
	return cmd
}

func checkNoTurnIn(app *assemble.App, w worktree.Worktree) error {
	running, err := app.Host.Archive().Running()
	for _, s := range running {
		if s.In(w.Path) || subpath.Holds(w.Path, s.Workspace) {
			return fmt.Errorf("session %s is running in the worktree %s; wait for its turn to end", s.ID, w.Name)
		}
	}
	return err
}
