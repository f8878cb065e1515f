package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

func runCommand() *cobra.Command {
	var o sessionFlags
	var asJSON, detached bool
	var schemaFile string
	cmd := &cobra.Command{
		Use: "run [PROMPT]", Short: "Run one turn and print the answer",
		Long: `Run one turn and print the answer. The prompt is the arguments and what is piped in.
A pipe that says nothing for 3 seconds is passed over, unless a lone "-" is among the arguments.
Nobody is asked anything: a call that needs approval is denied unless --allow or --mode lets it run.

With --detach it prints only the session's ID, and the turn goes on in the background. Its questions
then wait for "tenon attach" or an editor.

Exit codes: 0 done, 1 error, 2 wrong command line, 3 a call was denied, 4 the model failed,
5 a limit was reached, 6 the model is not sure what you mean, 130 interrupted.`,
		Example: `  tenon run "which files are here"
  git diff | tenon run "review this change"
  tenon run --allow write:edit_file "fix the typo in README.md"
  tenon run --json "list the TODOs" | jq -r 'select(.type == "outcome").data.text'
  tenon run --schema verdict.json "is this safe to merge" | jq .safe
  tenon run --detach "make the tests pass"
  tenon run --last /continue`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if detached {
				return o.runDetached(cmd, args)
			}
			report := &runReport{screen: screen{out: cmd.ErrOrStderr()}}
			if asJSON {
				report.events = cmd.OutOrStdout()
				report.out = io.Discard
			}
			var err error
			if cmd.Flags().Changed("schema") {
				report.schema, err = readSchema(schemaFile)
			}
			if err == nil {
				err = o.withPrompt(cmd, args, true, func(setup runSetup) error { return runTurn(setup, report) })
			}
			return report.finish(cmd.OutOrStdout(), err)
		},
	}
	o.declare(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the turn's records and its outcome as JSON Lines")
	cmd.Flags().BoolVar(&detached, "detach", false, "print the session's ID, and let the turn go on in the background")
	cmd.Flags().StringVar(&schemaFile, "schema", "", "print only an answer that fits the JSON Schema in `FILE`, or fail")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
	cmd.MarkFlagsMutuallyExclusive("schema", "detach")
	return cmd
}

// runSetup is a session that is open, with the prompt that "tenon run" is to send it.
type runSetup struct {
	ctx     context.Context // its end closes the session
	table   *sessions.Table
	session *core.Session
	parts   []core.Part
	stdin   *pipedInput
}

// withPrompt reads the prompt and opens the session, which is closed when run has returned.
func (o *sessionFlags) withPrompt(cmd *cobra.Command, args []string, unattended bool, run func(runSetup) error) error {
	stdin := &pipedInput{from: cmd.InOrStdin(), notices: cmd.ErrOrStderr()}
	typed, piped, err := promptOf(args, stdin)
	if err != nil {
		return err
	}
	app, err := assemble.New(o.Flags, "tenon run", unattended)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	if app.Settings.DetachesAtDisconnect() {
		ctx = program.PastHangup(ctx)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	table := sessions.NewTable(app, sessions.Limits{})
	defer table.CloseAll()
	session, err := o.open(ctx, app, table)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, table.CloseAll)()
	parts := partsOf(typed, session.Status().Workspace, app.Settings.Home)
	if piped != "" { // it is data, so nothing in it is a mention
		parts = append(parts, core.Part{Text: "\n\n" + piped, Data: true})
	}
	return run(runSetup{ctx, table, session.Session, parts, stdin})
}

// runTurn follows a turn to its end, and leaves each question for later.
func runTurn(setup runSetup, report *runReport) error {
	session := setup.session
	if report.schema != "" {
		setup.parts = append(setup.parts, core.Part{Text: report.schema, Schema: true})
	}
	job := session.Prompt(setup.parts...)
	_, _ = job.Accepted()   // a refusal is reported below
	setup.table.RefuseNew() // so that a prompt which another window queues runs there, and is not cut by this exit
	report.session = session.ID()
	for r, own := range job.Records(0) {
		if !own {
			report.transcript.Add(r, nil)
			continue
		}
		report.add(r)
		if question := report.transcript.Asked(); question != nil {
			session.Answer(question.Seq, event.Later, "")
		}
	}
	if receipt, err := job.Accepted(); err == nil {
		report.outcome = session.OutcomeOf(receipt.Seq)
	}
	_, err := job.Wait()
	if err != nil && setup.ctx.Err() != nil {
		return program.Exit{Code: exitInterrupted, Err: errors.New("interrupted before the turn began")}
	}
	return cmp.Or(err, setup.stdin.late())
}
