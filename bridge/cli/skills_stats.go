package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/cli/internal/history"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/skills"
)

func skillsStats() *cobra.Command {
	var since moment
	var asJSON bool
	cmd := &cobra.Command{
		Use: "stats", Short: "Count how often each skill was activated, and how, in all sessions", Args: cobra.NoArgs,
		Example: "  tenon skills stats --since 7d",
		RunE: inProject(&settings.Flags{}, func(h *here, cmd *cobra.Command, _ []string) error {
			found, err := history.Search(cmd.Context(), h.Host, history.Query{Tool: skills.ToolName, Since: since.Time})
			if err != nil {
				return err
			}
			for _, fault := range found.Faults {
				fmt.Fprintln(cmd.ErrOrStderr(), program.Printable(fault))
			}
			uses := countUses(h.SkillsOf(h.project), found.Calls)
			if asJSON {
				return program.WriteJSON(cmd.OutOrStdout(), uses)
			}
			rows := [][]string{{"NAME", "USES", "MODEL", "COMMAND", "MATCH", "FAILED", "LAST"}}
			for _, u := range uses {
				row := fmt.Sprintln(u.Name, u.Uses, u.Model, u.Command, u.Match, u.Failed, age(u.Last))
				rows = append(rows, strings.Fields(row))
			}
			return printColumns(cmd, rows)
		}),
	}
	cmd.Flags().Var(&since, "since", "only since `WHEN`: an age such as 12h, 7d or 2w, or a date")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// skillUse counts a skill's activations.
type skillUse struct {
	Name    string    `json:"name"`
	Uses    int       `json:"uses"`
	Model   int       `json:"model"`
	Command int       `json:"command"`
	Match   int       `json:"match"`
	Failed  int       `json:"failed"`
	Last    time.Time `json:"last,omitzero"`
}

func countUses(set *skills.Set, latestFirst []history.Call) []*skillUse {
	all := []*skillUse{}
	byName := map[string]*skillUse{}
	of := func(name string) *skillUse {
		if byName[name] == nil {
			byName[name] = &skillUse{Name: name}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, k := range set.Skills {
		of(k.Name)
	}
	for _, c := range latestFirst {
		title := strings.Fields(c.Title) // "Skill NAME"
		if len(title) < 2 || title[0] != "Skill" {
			continue // it named no skill
		}
		use := of(title[1])
		switch {
		case c.Status != string(event.OK):
			use.Failed++
			continue
		case c.Origin == event.FromCommand:
			use.Command++
		case c.Origin == event.FromMatch:
			use.Match++
		default:
			use.Model++
		}
		use.Uses++
		if use.Last.IsZero() {
			use.Last = c.Time
		}
	}
	slices.SortFunc(all, func(a, b *skillUse) int { return cmp.Or(b.Uses-a.Uses, strings.Compare(a.Name, b.Name)) })
	return all
}
