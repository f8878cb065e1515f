package cli

import (
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/skills"
)

func skillsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "List, install and remove skills"}
	cmd.AddCommand(skillsList(), skillsStats(), skillsInstall(), &cobra.Command{
		Use: "remove NAME...", Short: "Delete skills that were installed", Args: cobra.MinimumNArgs(1),
		Example: "  tenon skills remove pdf",
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, names []string) error {
			set := h.SkillsOf(h.project)
			for _, name := range names {
				dir, err := h.Skills.Remove(set, name)
				if err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), "Removed", program.Printable(dir))
			}
			return nil
		}),
	}, &cobra.Command{
		Use: "reload", Short: "Have every running tenon read its skills again", Args: cobra.NoArgs,
		Long:    "Have every running tenon read its skills again. It does so by itself when a file's time or size changes.",
		Example: "  tenon skills reload",
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, _ []string) error {
			if err := h.Skills.Reload(); err != nil {
				return err
			}
			reportSkipped(cmd, h.SkillsOf(h.project).Faults)
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Every running tenon reads its skills again at its next prompt.")
			return err
		}),
	})
	return cmd
}

func reportSkipped(cmd *cobra.Command, faults []skills.Fault) {
	for _, f := range faults {
		fmt.Fprintln(cmd.ErrOrStderr(), "Skipped", program.Printable(f.Path+": "+f.Why))
	}
}

func skillsList() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this folder's skills, commands and sub-agents, and name the broken ones",
		Args:    cobra.NoArgs,
		Example: "  tenon skills list\n  tenon skills list --json",
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, _ []string) error {
			set := h.SkillsOf(h.project)
			if asJSON {
				return program.WriteJSON(cmd.OutOrStdout(), set)
			}
			defer reportSkipped(cmd, set.Faults)
			rows := [][]string{{"NAME", "KIND", "DESCRIPTION"}}
			for _, k := range set.Skills {
				kind := "project skill"
				if k.Own {
					kind = "user skill"
				}
				rows = append(rows, []string{k.Name, kind, k.Description})
			}
			for _, c := range set.Commands {
				rows = append(rows, []string{c.Name, "command", c.Description})
			}
			for _, a := range set.Agents {
				rows = append(rows, []string{a.Name, "sub-agent", a.Description})
			}
			if len(rows) == 1 {
				fmt.Fprintln(cmd.ErrOrStderr(),
					`There are no skills. Write .agents/skills/NAME/SKILL.md, or run "tenon skills install".`)
				return nil
			}
			return printColumns(cmd, rows)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object, with the folders")
	return cmd
}

func skillsInstall() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "install SOURCE [NAME]...", Short: "Copy skills from OWNER/REPO on GitHub, a git URL or a folder",
		Args: cobra.MinimumNArgs(1),
		Long: "Copy skills from OWNER/REPO on GitHub, a git URL or a folder: all of them, " +
			"or those named with what they require.\n" +
			"Nothing in the source is run. A skill is instructions that the model will follow, so read it first.",
		Example: `  tenon skills install anthropics/skills pdf
  tenon skills install git@example.com:team/skills.git
  tenon skills install ./release --force`,
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			done, err := h.Skills.Install(ctx, args[0], args[1:], force)
			reportSkipped(cmd, done.Skipped)
			if len(done.Names) > 0 {
				fmt.Fprintln(cmd.OutOrStdout(),
					program.Printable("Installed in "+h.Skills.Dir()+": "+strings.Join(done.Names, ", ")))
				reportSkipped(cmd, h.SkillsOf(h.project).Faults)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a skill of the same name")
	return cmd
}
