package login

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/bridge/internal/foreign"
	"github.com/tenon/tenon/internal/phrase"
)

// offerServers asks which of the user's MCP servers for Claude Code and Codex tenon should have too.
// It reports whether there was any to ask about.
func (d *dialogue) offerServers(ctx context.Context) (offered bool, err error) {
	login, err := d.settings.Credentials().Read()
	if err != nil {
		return false, err
	}
	servers, left := foreign.UserServers(d.settings.Home)
	for _, stored := range login.Servers { // one that the other agent no longer has can still be kept
		if !slices.ContainsFunc(servers, stored.SamePlace) {
			servers = append(servers, stored)
		}
	}
	for _, item := range left {
		d.say("Not offered, of %s: %s", item.Path, item.Detail)
	}
	if len(servers) == 0 {
		return false, nil
	}
	d.say("\nYou have set up these MCP servers for other agents:\n")
	for i, s := range servers {
		d.showServer(i+1, s, slices.ContainsFunc(login.Servers, s.SamePlace))
	}
	for {
		answer, err := d.ask(ctx, "\nWhich should tenon use? Numbers, all or none; Enter changes nothing", false)
		if err != nil || answer == "" {
			return true, err
		}
		picked, ok := pickServers(servers, answer)
		if !ok {
			d.say("Enter numbers from 1 to %d, all or none.", len(servers))
			continue
		}
		if err := d.settings.Credentials().SaveServers(picked); err != nil {
			return true, err
		}
		d.say(`Copied %s to %s, which only you can read. "tenon login --servers" asks again.`,
			phrase.Count(len(picked), "server"), d.settings.Credentials().File())
		return true, nil
	}
}

// showServer leaves out the server's env and headers, where the user's keys are.
func (d *dialogue) showServer(number int, s foreign.Server, inUse bool) {
	notes := "from " + s.Path
	if s.Folder != "" {
		notes += ", only in " + s.Folder
	}
	if inUse {
		notes += ", in use"
	}
	what := s.URL
	if s.Command != "" {
		what = strings.TrimSpace(s.Command + " " + d.settings.HideArgs(s.Args))
	}
	d.say("%3d. %s: %s (%s)", number, foreign.Quote(s.Name), what, notes)
}

// pickServers keeps their order.
func pickServers(servers []foreign.Server, answer string) (picked []foreign.Server, ok bool) {
	switch strings.ToLower(answer) {
	case "all":
		return servers, true
	case "none":
		return nil, true
	}
	wanted := map[int]bool{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(servers) {
			return nil, false
		}
		wanted[n-1] = true
	}
	for i, s := range servers {
		if wanted[i] {
			picked = append(picked, s)
		}
	}
	return picked, len(picked) > 0
}

// onlyServers is "tenon login --servers".
func (d *dialogue) onlyServers(ctx context.Context) error {
	offered, err := d.offerServers(ctx)
	if !offered && err == nil {
		d.say("Claude Code and Codex have no MCP server of yours that tenon can use.")
	}
	return err
}

// wizard is "tenon login". A script that pipes its answers has none for the servers, so it is only told of them.
func (d *dialogue) wizard(ctx context.Context) error {
	if err := d.run(ctx); err != nil {
		return err
	}
	if !d.terminal {
		if servers, _ := foreign.UserServers(d.settings.Home); len(servers) > 0 {
			d.say(`"tenon login --servers" offers your MCP servers from Claude Code and Codex.`)
		}
		return nil
	}
	if _, err := d.offerServers(ctx); err != nil { // the login is stored, whatever becomes of this
		d.say("\nThe servers stay as they were: %v", err)
	}
	return nil
}
