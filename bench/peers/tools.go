//go:build linux

package main

import "fmt"

// tools makes the calls that an agent's model would, with no optional argument.
type tools interface {
	read(path string) call
	search(pattern string) call
	run(command string) call
	edit(path, oldLine, newLine string) call
}

type tenonTools struct{}

func (tenonTools) read(path string) call { return call{tool: "read_file", args: object{"path": path}} }

func (tenonTools) search(pattern string) call {
	return call{tool: "grep", args: object{"pattern": pattern}}
}

func (tenonTools) run(command string) call {
	return call{tool: "run_command", args: object{"command": command}}
}

func (tenonTools) edit(path, oldLine, newLine string) call {
	return call{tool: "edit_file", args: object{"path": path, "old_text": oldLine, "new_text": newLine}}
}

// codexTools are called from JavaScript, as Codex offers them to its default model. None reads or searches.
type codexTools struct{}

func (t codexTools) read(path string) call { return t.run("cat " + path) }

func (t codexTools) search(pattern string) call { return t.run("rg -n " + pattern + " .") }

func (codexTools) run(command string) call {
	return call{tool: "exec", args: fmt.Sprintf("text((await tools.exec_command({cmd: %q})).output)", command)}
}

func (codexTools) edit(path, oldLine, newLine string) call {
	patch := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch", path, oldLine, newLine)
	return call{tool: "exec", args: fmt.Sprintf("text(await tools.apply_patch(%q))", patch)}
}

type opencodeTools struct{}

func (opencodeTools) read(path string) call { return call{tool: "read", args: object{"path": path}} }

func (opencodeTools) search(pattern string) call {
	return call{tool: "grep", args: object{"pattern": pattern}}
}

func (opencodeTools) run(command string) call {
	return call{tool: "shell", args: object{"command": command}}
}

func (opencodeTools) edit(path, oldLine, newLine string) call {
	return call{tool: "edit", args: object{"path": path, "oldString": oldLine, "newString": newLine}}
}

type geminiTools struct{}

func (geminiTools) read(path string) call {
	return call{tool: "read_file", args: object{"file_path": path}}
}

func (geminiTools) search(pattern string) call {
	return call{tool: "grep_search", args: object{"pattern": pattern}}
}

func (geminiTools) run(command string) call {
	return call{tool: "run_shell_command", args: object{"command": command}}
}

func (geminiTools) edit(path, oldLine, newLine string) call {
	args := object{"file_path": path, "instruction": "Mend the line.", "old_string": oldLine, "new_string": newLine}
	return call{tool: "replace", args: args}
}

// piTools have none that searches, by default.
type piTools struct{}

func (piTools) read(path string) call { return call{tool: "read", args: object{"path": path}} }

func (t piTools) search(pattern string) call { return t.run("rg -n " + pattern + " .") }

func (piTools) run(command string) call { return call{tool: "bash", args: object{"command": command}} }

func (piTools) edit(path, oldLine, newLine string) call {
	return call{tool: "edit", args: object{"path": path, "edits": []object{{"oldText": oldLine, "newText": newLine}}}}
}
