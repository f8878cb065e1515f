//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
)

// agent is a program that speaks ACP, set up to use the scripted model and to send nothing elsewhere.
type agent struct {
	name string
	program
	tools
	installed []string // the files and folders that are counted as its size
	joins     bool     // a second process can join a turn that is running
	// checkUndo fails unless the agent kept the text that a file had before the last turn's command.
	// It is nil if the agent keeps no such thing.
	checkUndo func(s session, path, before string)
}

// tenon has its defaults, but for the settings in config.
func (b *bench) tenon(config string, argv ...string) agent {
	home, file := b.folder(), filepath.Join(b.bin, argv[0])
	writeFile(filepath.Join(home, ".config/tenon/config.toml"), config)
	env := []string{"TENON_MODEL=openai/scripted", "OPENAI_BASE_URL=" + b.model.url + "/v1", "OPENAI_API_KEY=scripted"}
	name := argv[0]
	if len(argv) > 1 {
		name += " " + argv[1]
	}
	return agent{
		name:      "`" + name + "`",
		program:   program{append([]string{file}, argv[1:]...), env, home},
		installed: []string{file},
		tools:     tenonTools{},
		joins:     true,
		checkUndo: checkUndoCommand,
	}
}

// platform is how npm names the packages with this machine's binaries.
func platform() string {
	if runtime.GOARCH == "amd64" {
		return "linux-x64"
	}
	return "linux-" + runtime.GOARCH
}

func (b *bench) codex() agent {
	home, dir := b.folder(), filepath.Join(b.npm, "@openai/codex-"+platform())
	writeFile(filepath.Join(home, ".codex/config.toml"), fmt.Sprintf(`
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
`, b.model.url))
	// Naming the binary spares it a second Node process, which would only start that.
	binary := get(filepath.Glob(filepath.Join(dir, "vendor/*/bin/codex")))[0]
	env := []string{"CODEX_HOME=" + filepath.Join(home, ".codex"), "CODEX_PATH=" + binary, "SCRIPTED_KEY=scripted"}
	return agent{
		name:      "codex-acp",
		program:   program{[]string{filepath.Join(b.npm, ".bin/codex-acp")}, env, home},
		installed: []string{dir, filepath.Join(b.npm, "@agentclientprotocol/codex-acp")},
		tools:     codexTools{},
	}
}

func (b *bench) opencode() agent {
	dir := filepath.Join(b.npm, "@opencode/cli-"+platform())
	config := object{"model": "scripted/scripted", "provider": object{"scripted": object{
		"npm":     "@ai-sdk/openai-compatible",
		"options": object{"baseURL": b.model.url + "/v1", "apiKey": "scripted"},
		"models":  object{"scripted": object{}},
	}}}
	env := []string{"OPENCODE_CONFIG_CONTENT=" + toJSON(config)}
	for _, off := range []string{"AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS"} {
		env = append(env, "OPENCODE_DISABLE_"+off+"=true")
	}
	return agent{
		name:      "opencode",
		program:   program{[]string{filepath.Join(dir, "bin/opencode"), "acp"}, env, b.folder()},
		installed: []string{dir},
		tools:     opencodeTools{},
		checkUndo: checkSnapshot,
	}
}

func (b *bench) gemini() agent {
	home := b.folder()
	writeFile(filepath.Join(home, ".gemini/settings.json"), toJSON(object{
		"general":   object{"enableAutoUpdate": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
	}))
	// A named model spares it a request to choose one.
	argv := []string{filepath.Join(b.npm, ".bin/gemini"), "--acp", "--model", "gemini-2.5-pro"}
	env := []string{"GEMINI_API_KEY=scripted", "GOOGLE_GEMINI_BASE_URL=" + b.model.url, "GEMINI_CLI_TRUST_WORKSPACE=true"}
	return agent{
		name:      "gemini-cli",
		program:   program{argv, env, home},
		installed: []string{filepath.Join(b.npm, "@google/gemini-cli")},
		tools:     geminiTools{},
	}
}

// pi does not speak ACP. The adapter pi-acp starts one pi for each session.
func (b *bench) pi() agent {
	home := b.folder()
	writeFile(filepath.Join(home, ".pi/agent/models.json"), toJSON(object{"providers": object{"scripted": object{
		"baseUrl": b.model.url + "/v1", "api": "openai-completions", "apiKey": "scripted",
		"models": []object{{"id": "scripted"}},
	}}}))
	writeFile(filepath.Join(home, ".pi/agent/settings.json"), toJSON(object{
		"defaultProvider": "scripted", "defaultModel": "scripted", "quietStartup": true, "enableAnalytics": false,
	}))
	env := []string{
		"PI_ACP_PI_COMMAND=" + filepath.Join(b.npm, ".bin/pi"), "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1",
		"npm_config_offline=true", // if it finds a pi on PATH, the adapter asks npm for a newer one
	}
	return agent{
		name:      "pi",
		program:   program{[]string{filepath.Join(b.npm, ".bin/pi-acp")}, env, home},
		installed: []string{filepath.Join(b.npm, "@earendil-works/pi-coding-agent"), filepath.Join(b.npm, "pi-acp")},
		tools:     piTools{},
	}
}

// size is the MiB of files, and of all in folders.
func size(paths ...string) (mib float64) {
	for _, path := range paths {
		must(filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				mib += float64(get(entry.Info()).Size()) / (1 << 20)
			}
			return err
		}))
	}
	return mib
}
