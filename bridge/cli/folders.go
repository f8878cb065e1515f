package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/worktree"
	"github.com/tenon/tenon/permissions/jail"
)

// folderFlags is the flags that say which folders a session works in.
type folderFlags struct {
	worktree string
	addDirs  []string
}

func (o *folderFlags) declareFolders(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.worktree, "worktree", "", "work in the git worktree `NAME`, which is made if need be")
	cmd.Flags().StringArrayVar(&o.addDirs, "add-dir", nil, "add the folder `DIR` to the workspace (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("resume", "worktree")
	_ = cmd.MarkFlagDirname("add-dir") // it is declared
}

// checkFolders makes the added folders absolute.
func (o *folderFlags) checkFolders(cmd *cobra.Command) (err error) {
	if cmd.Flags().Changed("worktree") && o.worktree == "" {
		return program.Misuse("--worktree is empty; give a name, such as fix-login")
	}
	for i, dir := range o.addDirs {
		if dir == "" {
			return program.Misuse("--add-dir is empty; give a folder")
		}
		o.addDirs[i], err = filepath.Abs(dir)
		if err == nil {
			_, err = jail.New(jail.Folders{Roots: o.addDirs[i : i+1]})
		}
		if err != nil {
			return fmt.Errorf("--add-dir: %w", err)
		}
	}
	return nil
}

// withAddedDirs leaves dirs as it is.
func (o *folderFlags) withAddedDirs(dirs []string) []string {
	for _, dir := range o.addDirs {
		if !slices.Contains(dirs, dir) {
			dirs = append(slices.Clip(dirs), dir)
		}
	}
	return dirs
}

// workspace is the current folder, or its match in the worktree that the flags name.
func (o *folderFlags) workspace(ctx context.Context, app *assemble.App, mayCreate bool) (string, error) {
	if o.worktree == "" {
		return os.Getwd()
	}
	repo, err := openRepository(ctx, app)
	if err != nil {
		return "", err
	}
	w, err := repo.Find(ctx, o.worktree)
	if errors.Is(err, worktree.ErrUnknown) && mayCreate {
		w, err = repo.Add(ctx, o.worktree)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Made the worktree %s on the branch %s. It has no uncommitted changes of yours.\n",
				program.Printable(w.Path), w.Branch)
		}
	}
	if err != nil {
		return "", err
	}
	return repo.Workspace(w)
}
