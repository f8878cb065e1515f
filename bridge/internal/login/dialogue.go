package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/bridge/internal/assemble"
	"github.com/tenon/tenon/bridge/internal/keycommand"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/protocol"
	"github.com/tenon/tenon/protocol/provider"
)

const (
	listTimeout = 20 * time.Second
	testTimeout = 2 * time.Minute // a local server may have to load the model
	maxShown    = 15              // models in a list
)

func (d *dialogue) run(ctx context.Context) error {
	all, err := d.models.Providers()
	if err != nil {
		return err
	}
	login, _ := d.settings.Credentials().Read() // whose error is the one above
	all = append(all, provider.Provider{Name: provider.Offline, Title: "None for now"})
	suggested := d.showProviders(ctx, all, login.Model)
	for {
		answer, err := d.ask(ctx, withDefault("Provider", suggested), false)
		if err != nil {
			return err
		}
		answer = cmp.Or(answer, suggested)
		i := slices.IndexFunc(all, func(p provider.Provider) bool {
			return strings.EqualFold(p.Name, answer) || strings.EqualFold(p.Title, answer)
		})
		if n, err := strconv.Atoi(answer); err == nil {
			i = n - 1
		}
		if i < 0 || i >= len(all) {
			d.say("Enter a number from 1 to %d.", len(all))
			continue
		}
		if all[i].Name == provider.Offline {
			return d.store(provider.Offline, provider.Provider{})
		}
		// An editor closes this terminal when the program ends, so a failure asks again.
		err = d.signIn(ctx, all[i], login.Model)
		if err == nil || errors.Is(err, errEnded) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		suggested = all[i].Name
		d.say("That did not work, and nothing was stored: %v", err)
	}
}

func withDefault(question, suggested string) string {
	if suggested == "" {
		return question
	}
	return question + " [" + suggested + "]"
}

// showProviders returns the one to suggest: the one in use, or else the first that is ready.
func (d *dialogue) showProviders(ctx context.Context, all []provider.Provider, current string) (suggested string) {
	if current != "" {
		d.say("You are signed in to %s. Ctrl-C leaves it so.", current)
	}
	d.say("Where should tenon's model come from?\n")
	running := d.models.Running(ctx, all)
	width := 0
	for _, p := range all {
		width = max(width, len(p.Title))
	}
	for i, p := range all {
		var notes []string
		count, runs := running[p.Name]
		if runs {
			notes = append(notes, fmt.Sprintf("running at %s with %s", p.BaseURL, phrase.Count(count, "model")))
		}
		switch {
		case p.EnvKey() != "":
			notes = append(notes, "key in "+p.KeyVar)
		case p.Key != "":
			notes = append(notes, "key stored")
		case p.KeyCommand != "" && p.Ready():
			notes = append(notes, "key from a command")
		}
		if strings.HasPrefix(current, p.Name+"/") || suggested == "" && (count > 0 || p.Key != "") {
			suggested = p.Name
		}
		if p.Name == provider.Offline {
			notes = append(notes, `"offline", which only matches plain requests`)
		} else if p.Keyless && notes == nil {
			notes = append(notes, "not found")
		}
		d.say("%s", strings.TrimRight(fmt.Sprintf("%3d. %-*s  %s", i+1, width, p.Title, strings.Join(notes, "; ")), " "))
	}
	d.say("\nFor another server, set OPENAI_BASE_URL or add [providers.NAME] to config.toml.")
	return suggested
}

func (d *dialogue) signIn(ctx context.Context, p provider.Provider, current string) error {
	if p.Cloud != "" {
		if err := d.askPlace(ctx, &p); err != nil {
			return err
		}
	}
	earlierKey := p.Key
	offered, err := d.connect(ctx, &p)
	if err != nil {
		return err
	}
	suggested := p.Default
	if id, ok := strings.CutPrefix(current, p.Name+"/"); ok {
		suggested = id
	}
	if len(offered) > 0 && !slices.Contains(offered, suggested) && (suggested == "" || p.Keyless) {
		suggested = offered[0]
	}
	if p.Cloud == provider.Azure {
		d.say("A model goes by the name of its deployment.")
	}
	for {
		id, err := d.pick(ctx, offered, suggested)
		if err != nil {
			return err
		}
		if !slices.Contains(offered, id) && id != suggested {
			id = strings.TrimPrefix(id, p.Name+"/") // as "tenon models" shows it
		}
		d.say("Testing %s with one short request…", id)
		err = try(ctx, p, id)
		switch {
		case model.FaultOf(err).Fault == model.UnknownModel: // the key need not be typed again
			d.say("That did not work; choose another model: %v", err)
			if id == suggested {
				suggested = ""
			}
			continue
		case err != nil:
			return d.advise(p, id, err)
		case p.Key == earlierKey: // it is stored already, or is the environment's to keep
			p.Key = ""
		}
		return d.store(p.Name+"/"+id, p)
	}
}

// askPlace gives a cloud its address, unless the settings do, or the environment does along with a key.
func (d *dialogue) askPlace(ctx context.Context, p *provider.Provider) error {
	if d.settings.SetsAddress(*p) || p.BaseURL != "" && (p.EnvKey() != "" || p.KeyHost != "") {
		return nil
	}
	question, _ := p.Cloud.Place()
	answer, err := d.ask(ctx, withDefault(question, d.settings.Hide(p.BaseURL)), false)
	if err != nil {
		return err
	}
	address, err := p.Cloud.Address(cmp.Or(answer, p.BaseURL))
	if err != nil {
		return err
	}
	if address != p.BaseURL {
		p.BaseURL = address
		p.Key = p.EnvKey() // a stored one is for the old address
	}
	return nil
}

func try(ctx context.Context, p provider.Provider, id string) error {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	return assemble.Try(ctx, p, id)
}

// connect gives p its key, and lists its models. A server that has no list may still work.
func (d *dialogue) connect(ctx context.Context, p *provider.Provider) (offered []string, err error) {
	needsKey := p.KeyVar != "" && p.KeyCommand == ""
	for {
		if needsKey {
			if err := d.askKey(ctx, p); err != nil {
				return nil, err
			}
		}
		limited, cancel := context.WithTimeout(ctx, listTimeout)
		listed, err := protocol.List(limited, *p)
		cancel()
		switch fault := model.FaultOf(err).Fault; {
		case errors.Is(err, keycommand.ErrFailed):
			return nil, d.advise(*p, "", err)
		case fault == model.WrongKey && !needsKey && p.KeyCommand == "":
			d.say("This server wants a key.")
			needsKey = true
			continue
		case err == nil && len(listed) == 0 && p.Default == "":
			return nil, errors.New("the server has no model; give it one first")
		case fault == model.Unreachable, fault == model.WrongKey && p.Default == "", ctx.Err() != nil:
			return nil, d.advise(*p, "", err)
		case fault == model.WrongKey: // a key may be allowed to use models and not to list them
			if err := try(ctx, *p, p.Default); model.FaultOf(err).Fault == model.WrongKey {
				return nil, err
			}
		case err != nil:
			d.say("Its models could not be listed: %v", err)
		}
		for _, info := range listed {
			offered = append(offered, info.ID)
		}
		return offered, nil
	}
}

func (d *dialogue) askKey(ctx context.Context, p *provider.Provider) error {
	login, _ := d.settings.Credentials().Read() // the dialogue began by reading it
	if stored, ok := login.Keys[p.Name]; ok && stored.BaseURL != p.BaseURL {
		d.say("A key that you enter takes the place of the one stored for %s.", stored.BaseURL)
	}
	enter := ""
	switch {
	case p.EnvKey() != "":
		enter = "; Enter takes " + p.KeyVar
	case p.Key != "":
		enter = "; Enter keeps the stored one"
	case p.Keyless:
		enter = "; Enter for none"
	}
	key, err := d.ask(ctx, "Key (it is not shown"+enter+")", true)
	d.settings.Secrets.Add(key)
	p.Key = cmp.Or(key, p.Key)
	if err == nil && !p.Ready() {
		err = errors.New("the key is empty")
	}
	return err
}

func (d *dialogue) advise(p provider.Provider, id string, err error) error {
	if model.FaultOf(err).Fault == model.WrongKey && p.KeyCommand == "" { // whose remedy is this dialogue
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the server did not answer in time; try again in a while")
	}
	return fmt.Errorf("%w; %s", err, d.models.Remedy(p, id, err))
}

// pick takes a model's number or name. At a terminal, a part of a name narrows the list,
// and the same answer again is taken as it is, since a server may have more than it lists.
func (d *dialogue) pick(ctx context.Context, offered []string, suggested string) (string, error) {
	shown, filter := offered, ""
	if i := slices.Index(offered, suggested); i > 0 {
		shown = slices.Concat([]string{suggested}, offered[:i], offered[i+1:])
	}
	for {
		for i, id := range shown[:min(len(shown), maxShown)] {
			d.say("%3d. %s", i+1, id)
		}
		if len(shown) > maxShown {
			d.say("     and %d more; type a part of a name to find it", len(shown)-maxShown)
		}
		answer, err := d.ask(ctx, withDefault("Model", suggested), false)
		if err != nil {
			return "", err
		}
		answer = cmp.Or(answer, suggested)
		matches := slices.DeleteFunc(slices.Clone(offered), func(id string) bool {
			return !strings.Contains(strings.ToLower(id), strings.ToLower(answer))
		})
		switch n, notNumber := strconv.Atoi(answer); {
		case answer == "":
		case notNumber == nil && n >= 1 && n <= min(len(shown), maxShown):
			return shown[n-1], nil
		case !d.terminal || len(matches) == 0 || answer == filter || answer == suggested || slices.Contains(offered, answer):
			return answer, nil
		default:
			shown = matches
			filter = answer
			suggested = matches[0]
		}
	}
}

// store saves the login, and says what would still come before it.
func (d *dialogue) store(name string, p provider.Provider) error {
	if err := d.settings.Credentials().Save(name, p); err != nil {
		return fmt.Errorf("%w; make that folder writable, or set TENON_HOME to another; %w", err, errEnded)
	}
	d.say("Signed in to %s.", name)
	if p.Key != "" {
		d.say("The key is in %s, which only you can read.", d.settings.Credentials().File())
		if p.EnvKey() != "" {
			d.say("Note: %s comes before the stored key; unset it to use this one.", p.KeyVar)
		}
	}
	dir, _ := os.Getwd() // with none, only the user's own settings count
	if project, err := d.settings.For(dir); err == nil && project.Model != "" && project.Model != name {
		d.say(`Note: your settings name %s, which comes first; "tenon config model" shows where.`, project.Model)
	}
	return nil
}
