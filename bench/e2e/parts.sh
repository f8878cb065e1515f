# The end-to-end checks. "run" calls one function of this file at a time, in an
# empty folder and fresh namespaces, so fixed ports and file names are safe.
#
# shellcheck shell=bash disable=SC2016,SC2329 # single quotes hold jq's variables; functions are called by name
set -Eeuo pipefail
: "${here:?}" "${cache:?}" "${bin:?}" "${gguf:?}"
trap 'echo "FAIL  parts.sh:$LINENO: $BASH_COMMAND" >&2' ERR
trap 'exit 130' INT

export TENON_HOME=$PWD/tenon TENON_MODEL=offline
repo=$PWD/repo
failures=0

# check CLAIM JQ-ARG... holds if jq prints exactly one value, true.
check() {
	if [[ $(jq "${@:2}" || echo error) == true ]]; then
		echo "ok    $1"
	else
		echo "FAIL  $1"
		failures=$((failures + 1))
	fi
}

# await CURL-ARG... waits until the server that was started last answers.
await() {
	until curl --silent --output /dev/null "$@"; do
		kill -0 $! 2>/dev/null || { echo "FAIL  the server for ${*: -1} ended; see its log" && exit 1; }
		sleep 0.2
	done
}

# relay FLAG... serves port 8080, and keeps tenon's requests in requests.jsonl.
relay() {
	"$cache/relay" -listen 127.0.0.1:8080 "$@" >requests.jsonl 2>relay.log &
	await 127.0.0.1:8080
}

clone() {
	git clone --quiet "$here/../.." "$repo"
	echo "a note that git does not track" >"$repo/untracked.txt"
}

# convert WEIGHTS has Ollama turn a folder of safetensors into $gguf.
convert() {
	ollama serve >ollama.log 2>&1 &
	await 127.0.0.1:11434
	echo "FROM $1" >Modelfile
	ollama create e2e >create.log 2>&1
	mv "$(ollama show --modelfile e2e | sed -n 's/^FROM //p')" "$gguf"
}

part_acpx() {
	clone
	llama-server --model "$gguf" --alias e2e --port 8081 --offline --jinja --chat-template-file "$here/chat.jinja" \
		--ctx-size 8192 --parallel 1 --temp 0 --predict 256 >llama.log 2>&1 &
	await --fail 127.0.0.1:8081/health
	relay -upstream http://127.0.0.1:8081

	TENON_MODEL=llamacpp/e2e LLAMACPP_HOST=127.0.0.1:8080 \
		acpx --agent "'$bin/tenon' acp --max-steps 4" --cwd "$repo" --approve-reads --format json --timeout 600 \
		exec 'Call list_dir with the path "cmd".' >acpx.jsonl 2>acpx.log

	jq --slurp 'group_by(.type) | map({(.[0].type): map(.data)}) | add' "$TENON_HOME"/sessions/*.jsonl >journal.json
	jq -r '.reply[].calls[]? | "      the model called \(.tool) \(.args | gsub("\\s+"; " "))"' journal.json
	jq -j '.result[0].text' journal.json >result.txt
	jq --slurp '.[1]' requests.jsonl | curl --silent --data-binary @- 127.0.0.1:8081/apply-template >prompt.json

	check "the model called list_dir on cmd" '.reply[0].calls[0] | .tool == "list_dir" and (.args | fromjson.path | test("\\bcmd/?$"))' journal.json
	check "the result names each folder that git has there" --arg names "$(git -C "$repo" ls-tree --name-only HEAD:cmd)" \
		'.result[0] | .status == "ok" and ([.text | contains($names | splits("\n") + "/")] | all)' journal.json
	check "acpx saw the call complete with that result" --slurp --rawfile result result.txt '
		map(.params.update // empty) | (map(select(.sessionUpdate == "tool_call"))[0].toolCallId // error("no call")) as $id
		| any(.toolCallId == $id and .status == "completed" and (.content[0].content.text | contains($result | rtrimstr("\n"))))' acpx.jsonl
	check "the result is in the model's second prompt" --rawfile result result.txt '.prompt | contains("<tool_response>\n" + $result)' prompt.json
	check "the model read that prompt and replied" '.reply | .[1].usage.input > .[0].usage.input and .[1].usage.output > 0' journal.json
	check "acpx got the text that the journal holds" --slurp --slurpfile journal journal.json '
		[.[].params.update | select(.sessionUpdate == "agent_message_chunk").content.text] | add
		| length > 0 and . == ($journal[0].text | map(select(.thought | not).text) | add)' acpx.jsonl
	check "the journal ends the turn as done" '.end == [{reason: "done"}]' journal.json
	check "acpx got end_turn" --slurp 'map(.result.stopReason // empty) == ["end_turn"]' acpx.jsonl
}

# check_tools holds seen.json, a client's {tools, results}, against tools.json.
check_tools() {
	local name
	check "read_file, list_dir, glob and grep are listed" '["read_file", "list_dir", "glob", "grep"] - [.tools[].name] == []' seen.json
	check "each listed tool is marked read-only" '.tools | all(.annotations | .readOnlyHint == true and .destructiveHint == false)' seen.json
	for name in $(jq -r '.tools[].name' seen.json); do
		check "$name gives what tools.json expects" --arg name "$name" --slurpfile table "$here/tools.json" '
			($table[0][$name].expect // error("add \($name) to tools.json")) as $expect
			| (.tools[] | select(.name == $name) | has("outputSchema")) as $structured
			| .results[$name] | .isError != true and (.content[0].text | contains($expect))
				and (has("structuredContent") or ($structured | not))' seen.json
	done
}

part_inspector() {
	clone
	jq -n --arg tenon "$bin/tenon" --arg repo "$repo" \
		'{mcpServers: {tenon: {command: $tenon, args: ["mcp", "--root", $repo], env: {TENON_HOME: env.TENON_HOME}}}}' >servers.json
	local name args inspector=(mcp-inspector --cli --config servers.json --server tenon)
	"${inspector[@]}" --method tools/list >list.json 2>inspector.log
	for name in $(jq -r '.tools[].name' list.json); do
		mapfile -t args < <(jq -r --arg name "$name" '.[$name].args // {} | to_entries[] | "--tool-arg", "\(.key)=\(.value)"' "$here/tools.json")
		# A call that fails is reported by check_tools.
		{ "${inspector[@]}" --method tools/call --tool-name "$name" "${args[@]}" 2>>inspector.log || true; } | jq --arg name "$name" '{($name): .}'
	done | jq --slurp --slurpfile list list.json '$list[0] + {results: add}' >seen.json
	check_tools
}

part_sdk() {
	clone
	cp "$here/sdk-client.mjs" "$cache/npm/" # beside the packages that it imports
	node "$cache/npm/sdk-client.mjs" "$here/tools.json" "$bin/tenon-mcp" --root "$repo" >seen.json
	check_tools
}

part_servers() {
	clone
	PORT=3001 mcp-server-everything streamableHttp >http.log 2>&1 &
	await 127.0.0.1:3001
	mkdir "$TENON_HOME"
	cat >"$TENON_HOME/config.toml" <<-'EOF'
		[mcp_servers.stdio]
		command = "mcp-server-everything"
		args = ["stdio"]

		[mcp_servers.http]
		url = "http://127.0.0.1:3001/mcp"

		[mcp_servers.files]
		command = "mcp-server-filesystem"
		args = ["."]
	EOF
	# The last call starts a timer, which keeps that server alive when its input closes.
	jq -n '[
		(("stdio", "http") as $server
			| {name: "\($server)__echo", args: {message: "over \($server)"}},
			  {name: "\($server)__get-tiny-image", args: {}},
			  {name: "\($server)__get-structured-content", args: {location: "Chicago"}}),
		{name: "files__read_text_file", args: {path: "untracked.txt"}},
		{name: "files__write_file", args: {path: "written.txt", content: "written over MCP"}},
		{name: "stdio__toggle-simulated-logging", args: {}}
	]' >script.json
	relay -script script.json

	local server allow before after
	mapfile -t allow < <(jq -r '.[] | "--allow=write:" + .name' script.json)
	before=(/proc/[0-9]*)
	env --chdir="$repo" TENON_MODEL=openai/script OPENAI_BASE_URL=http://127.0.0.1:8080/v1 \
		"$bin/tenon" run "${allow[@]}" "Use the servers." >answer.txt 2>tenon.log
	for _ in {1..10}; do
		after=(/proc/[0-9]*)
		[[ ${after[*]} == "${before[*]}" ]] || sleep 0.2
	done

	# What the model was sent: each tool's text by the tool's name, and the images.
	jq --slurp '.[1].messages | (map(.tool_calls[]? | {(.id): .function.name}) | add) as $names
		| (map(select(.role == "tool") | {($names[.tool_call_id]): .content}) | add)
		+ {images: map(.content | arrays[].image_url.url // empty)}' requests.jsonl >sent.json
	local png
	png=$(grep -oh 'iVBOR[^"]*' "$cache/npm/node_modules/@modelcontextprotocol/server-everything/dist/tools/get-tiny-image.js")

	check "the servers' tools were offered to the model" --slurp --slurpfile script script.json \
		'[$script[0][].name] - [.[0].tools[].function.name] == []' requests.jsonl
	check "the journal has each call as ok" --slurp --slurpfile script script.json \
		'map(select(.type == "result").data.status) == ($script[0] | map("ok"))' "$TENON_HOME"/sessions/*.jsonl
	for server in stdio http; do
		check "$server: a text result reached the model" --arg s "$server" '.[$s + "__echo"] == "Echo: over " + $s' sent.json
		check "$server: a structured result reached the model" --arg s "$server" \
			'.[$s + "__get-structured-content"] | fromjson == {temperature: 36, conditions: "Light rain / drizzle", humidity: 82}' sent.json
	done
	check "stdio and http: the image reached the model byte for byte" --arg url "data:image/png;base64,$png" '.images == [$url, $url]' sent.json
	check "files: a file's text reached the model" --rawfile text "$repo/untracked.txt" '.files__read_text_file == $text' sent.json
	check "files: a file was written" --raw-input '. == "written over MCP"' "$repo/written.txt"
	check "http: tenon ended its session" --raw-input --slurp 'contains("Received session termination request")' http.log
	check "tenon left no process behind" -n --arg before "${before[*]}" --arg after "${after[*]}" '$before == $after'
}

ip link set lo up
"$@"
exit $((failures > 0))
