package assemble

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/claude"
	"github.com/tenon/tenon/internal/markdown"
)

// errNothingToTrust is the error of a workspace that has no file which trust would turn on.
var errNothingToTrust = errors.New("there is nothing to trust: this folder has no .tenon/config.toml, " +
	"no skill that replaces another, and no servers or allow rules of another agent's that tenon can use")

// Offer is all that trust would turn on in a workspace. Accepting it trusts the files as they were when it was made,
// so one that changes while the user reads is not trusted.
type Offer struct {
	Text string // plain, with no secret and no control character
	// Waits says that another agent's servers or rules are among it, and not yet trusted.
	Waits bool

	app     *App
	project *settings.Project
	digests []string
}

// Offer reads what there is to trust in a workspace.
func (a *App) Offer(workspace string) (*Offer, error) {
	p, err := a.Settings.For(workspace)
	if err != nil {
		return nil, err
	}
	return a.offer(p)
}

// Question is the offer to put to a user who opens a workspace, or nil. One that was declined is not put again.
func (a *App) Question(workspace string) *Offer {
	p, err := a.Settings.For(workspace)
	if err != nil || !p.WaitsForTrust() { // the session reports the error
		return nil
	}
	o, err := a.offer(p)
	if err != nil || o.hash() == p.Choices.Declined { // "tenon trust", which the session names, reports this one
		return nil
	}
	return o
}

func (a *App) offer(p *settings.Project) (*Offer, error) {
	if err := a.Settings.CheckTrustable(p); err != nil {
		return nil, err
	}
	o := &Offer{app: a, project: p, Waits: len(p.Waiting()) > 0}
	var text strings.Builder
	if p.Content() != "" {
		fmt.Fprintf(&text, "\n%s, with this content:\n%s\n", relative(p, p.File), strings.TrimSpace(p.Content()))
	}
	for _, hook := range p.WrittenHooks() {
		const warning = "\nAt %v the hook %q will run as you, unasked and with no sandbox: %s\n"
		fmt.Fprintf(&text, warning, hook.Points(), hook.Name, hook.Command)
	}
	for _, skill := range a.SkillsOf(p).Overrides {
		o.digests = append(o.digests, skill.Hash)
		fmt.Fprintf(&text, "\n%s, which takes the place of %s.\n", relative(p, skill.File), skill.Of)
	}
	for _, server := range p.Foreign.Servers {
		o.digests = append(o.digests, server.Digest)
		fmt.Fprintf(&text, "\nThe MCP server %s of %s\n  %s\n", foreign.Quote(server.Name), relative(p, server.Path),
			strings.Join(server.Describe(a.scope(p)), "\n  "))
	}
	for _, rules := range p.Foreign.Rules {
		o.digests = append(o.digests, rules.Digest)
		fmt.Fprintf(&text, "\nThe allow rules of %s, whose calls run unasked, and commands with no sandbox\n",
			relative(p, rules.Path))
		for _, g := range rules.Grants {
			fmt.Fprintf(&text, "  %s\n", describeGrant(g))
		}
	}
	if text.Len() == 0 {
		return nil, errNothingToTrust
	}
	for _, item := range p.Foreign.Left {
		if item.Matters { // a hook may be what keeps a wide rule safe
			fmt.Fprintf(&text, "\nNot turned on, of %s: %s\n", relative(p, item.Path), item.Detail)
		}
	}
	o.Text = program.Printable(a.Settings.Secrets.Mask("Trust turns on:\n" + strings.TrimRight(text.String(), "\n")))
	return o, nil
}

func describeGrant(g claude.Grant) string {
	text := fmt.Sprintf("%+q as %+q", g.Written, g.Rules)
	if g.Note != "" {
		text += " (" + g.Note + ")"
	}
	return text
}

func relative(p *settings.Project, path string) string {
	if rel, err := filepath.Rel(p.Workspace, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

func (o *Offer) hash() string {
	return event.Hash(fmt.Appendf(nil, "%q %q", o.project.Content(), o.digests))
}

// Accept stores the trust.
func (o *Offer) Accept() error {
	return o.app.Settings.Choices().Trust(o.project.Workspace, o.project.Content(), o.digests)
}

// Later says in a sentence which of the settings that trust turns on do not reach a session that is open, if any.
func (o *Offer) Later() string {
	later := slices.DeleteFunc([]string{"mode", "model", "effort"}, func(key string) bool {
		return !slices.Contains(o.project.Ignored, key)
	})
	if len(later) == 0 {
		return ""
	}
	return "These of its settings hold from the next session: " + strings.Join(later, ", ") + "."
}

// Decline keeps the question from being put again until a file changes.
func (o *Offer) Decline() error {
	return o.app.Settings.Choices().Decline(o.project.Workspace, o.hash())
}

// Untrusted says in Markdown which of a project's own settings are not in force, if any.
func Untrusted(p *settings.Project) string {
	var notices, files []string
	if len(p.Ignored) > 0 {
		notices = append(notices,
			"This project's `.tenon/config.toml` is not trusted, so these of its settings are ignored: "+
				strings.Join(p.Ignored, ", ")+". Read it, and then run `tenon trust` in the project's folder.")
	}
	for _, path := range p.Waiting() {
		files = append(files, markdown.Code(relative(p, path)))
	}
	if len(files) > 0 {
		notices = append(notices, "The MCP servers and allow rules of these files are off until you trust them: "+
			strings.Join(files, ", ")+". In the project's folder, `tenon trust --show` says what they would do, "+
			"and `tenon trust` turns them on.")
	}
	return strings.Join(notices, "\n\n")
}
