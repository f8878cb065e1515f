package acp

import (
	"reflect"

	sdk "github.com/coder/acp-go-sdk"
)

// announce lists the commands if they have changed, as they do with the skills, or in any case with force.
func (t *thread) announce(force bool) {
	var commands []sdk.AvailableCommand
	for _, c := range t.session.Commands() {
		command := sdk.AvailableCommand{Name: c.Name, Description: c.Description}
		if c.Hint != "" {
			command.Description += " (" + c.Hint + ")"
		}
		commands = append(commands, command)
	}
	if t.offersTrust {
		about := "Show what this project's settings, servers and rules would do, and trust them (yes or no)"
		commands = append(commands, sdk.AvailableCommand{Name: trustCommand[1:], Description: about})
	}
	was := t.commands.Swap(&commands)
	if force || was == nil || !reflect.DeepEqual(*was, commands) {
		update := sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}
		t.update(sdk.SessionUpdate{AvailableCommandsUpdate: &update})
	}
}

// announcePrompts adds to the commands the prompts of the servers that were still starting.
func (t *thread) announcePrompts() {
	t.session.AwaitServers(t.life)
	if t.life.Err() == nil {
		t.announce(false)
	}
}
