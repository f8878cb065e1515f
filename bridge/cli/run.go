package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

// The exit codes of "tenon run", besides 0, 1 for any other error, and 2 for a wrong command line.
const (
	exitDenied      = 3
	exitFailed      = 4
	exitLimit       = 5
	exitInterrupted = 130
)

// maxInput is more than a prompt may hold, so that the session is the one to refuse it.
const maxInput = 4 << 20

func runCommand() *cobra.Command {
	var o opening
	cmd := &cobra.Command{
		Use: "run [PROMPT]", Short: "Run one turn and print the answer",
		Long:    "Run one turn and print the answer. The prompt is the arguments, or else standard input.\nNobody is asked anything: a call that needs approval is denied unless --allow or --mode lets it run.",
		Example: "  tenon run \"which files are here\"\n  tenon run --allow write:edit_file \"fix the typo in README.md\"\n  tenon run --last /continue",
		RunE: func(cmd *cobra.Command, args []string) error {
			prompt := strings.Join(args, " ")
			if len(args) == 0 && !term.IsTerminal(int(os.Stdin.Fd())) {
				input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxInput))
				if err != nil {
					return err
				}
				prompt = strings.TrimPrefix(string(input), "\ufeff")
			}
			if strings.TrimSpace(prompt) == "" {
				return program.Exit{Code: 2, Err: errors.New("there is no prompt; give it as an argument or on standard input")}
			}
			app, err := assemble.New(o.Flags, "tenon run", true)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			session, done, err := o.open(ctx, app)
			if err != nil {
				return err
			}
			defer done()
			defer context.AfterFunc(ctx, session.Close)()
			return runTurn(session, prompt, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	o.declare(cmd)
	return cmd
}

// runTurn prints the last reply on stdout. All that leads up to it goes to stderr.
func runTurn(session *core.Session, prompt string, stdout, stderr io.Writer) error {
	progress, answer := &screen{out: stderr}, &screen{out: stdout}
	var reply strings.Builder
	denied, command := false, false
	job := session.Prompt(partsOf(prompt, session.Status().Workspace)...)
	for r, own := range job.Records(0) {
		if !own {
			continue
		}
		switch b := r.Body.(type) {
		case event.Command:
			command = true
		case event.Continue:
			command = false
		case event.Notice:
			if command {
				reply.WriteString(b.Text)
				continue
			}
		case event.Text:
			if !b.Thought {
				reply.WriteString(b.Text)
			}
			continue
		case event.Retry:
			reply.Reset()
		case event.Reply:
			if len(b.Calls) > 0 {
				progress.write(reply.String())
				reply.Reset()
			}
		case event.Judged:
			if b.Action.Question != nil {
				session.Answer(r.Seq, event.Later, "")
			}
		case event.Result:
			denied = denied || b.Status == event.Denied
		}
		progress.show(r.Body)
	}
	progress.endLine()
	answer.write(reply.String())
	answer.endLine()
	end, err := job.Wait()
	switch goOn := fmt.Sprintf("go on with: tenon run --resume %s /continue", session.ID()); {
	case err != nil:
		return err
	case end.Reason == event.Failed:
		return program.Exit{Code: exitFailed, Err: fmt.Errorf("%s\n%s", end.Error, goOn)}
	case end.Reason == event.StepLimit, end.Reason == event.OutputLimit, end.Reason == event.Looping:
		return program.Exit{Code: exitLimit, Err: fmt.Errorf("%s; %s", stopped(end), goOn)}
	case end.Reason != event.Done:
		return program.Exit{Code: exitInterrupted, Err: fmt.Errorf("%s; %s", stopped(end), goOn)}
	case denied:
		return program.Exit{Code: exitDenied}
	}
	return nil
}
