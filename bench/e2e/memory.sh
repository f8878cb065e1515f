# The part "memory", which parts.sh reads in.
#
# shellcheck shell=bash disable=SC2016,SC2154,SC2329 # as in parts.sh, which also sets the variables

# ranks NAME MODEL writes to NAME.json where each query finds its note, from 1, or null.
ranks() {
	local query
	printf '[memory]\nembedding_model = "%s"\n' "$2" >"$TENON_HOME/config.toml"
	jq -r '.notes[].query' "$here/memory.json" | while read -r query; do
		env --chdir="$repo" "$bin/tenon" memory search --json --limit 8 "$query" 2>>"$1.log"
	done | jq --slurp --slurpfile set "$here/memory.json" \
		'[to_entries[] | $set[0].notes[.key].note as $note | .value | map(.text) | index($note) | if . then . + 1 else . end]' >"$1.json"
	jq -r --arg name "$1" '"      \($name): \(map(select(. == 1)) | length) of \(length) first; ranks \(tojson)"' "$1.json"
}

# told FILTER runs a turn for each prompt that the filter picks, and prints what each was told.
told() {
	local prompt
	jq -r "$1" "$here/memory.json" | while read -r prompt; do
		env --chdir="$repo" "$bin/tenon" run "$prompt" </dev/null >>answers.txt 2>>turns.log
		tail -n 1 requests.jsonl | jq '.messages[-1].content | [scan("\n- [0-9-]+: (.*)")[0]]'
	done
}

part_memory() {
	mkdir -p "$repo"
	ollama serve >ollama.log 2>&1 &
	await 127.0.0.1:11434
	# "ollama create" takes 1_Pooling/config.json for config.json, so the files go through the API.
	local sum file
	env --chdir="$cache/embedder" find . -type f -exec sha256sum {} + | while read -r sum file; do
		curl --silent --fail --request POST --upload-file "$cache/embedder/$file" "127.0.0.1:11434/api/blobs/sha256:$sum"
		jq --null-input --arg file "${file#./}" --arg sum "sha256:$sum" '{($file): $sum}'
	done | jq --slurp '{model: "minilm", files: add, parameters: {num_thread: 1}, stream: false}' |
		curl --silent --fail-with-body --data-binary @- 127.0.0.1:11434/api/create >create.log
	curl --silent --fail --output /dev/null --data '{"model": "minilm", "input": "load"}' 127.0.0.1:11434/api/embed
	jq '[.notes[] | {name: "remember", args: {text: .note}}]' "$here/memory.json" >script.json
	relay 8080 -script script.json
	export TENON_MODEL=llamacpp/script LLAMACPP_HOST=127.0.0.1:8080 OLLAMA_HOST=127.0.0.1:11434 OPENAI_BASE_URL=http://127.0.0.1:11434/v1
	env --chdir="$repo" "$bin/tenon" run "Take notes." >answers.txt 2>turns.log

	ranks words ""
	ranks openai openai/minilm
	ranks ollama ollama/minilm
	told '.notes[].query' | jq --slurp --slurpfile set "$here/memory.json" \
		'[to_entries[] | $set[0].notes[.key].note as $note | .value | {right: any(. == $note), wrong: map(select(. != $note)) | length}]' >related.json
	told '.unrelated[]' | jq --slurp . >unrelated.json
	jq -r '"      turns: \(map(select(.right)) | length) of \(length) were told their note, with \(map(.wrong) | add) other notes"' related.json
	rm -rf home/.ollama # it holds a copy of the model

	check "words alone put at most a quarter of the notes first" 'length == 12 and (map(select(. == 1)) | length <= 3)' words.json
	check "Ollama's API puts at least three quarters first" 'map(select(. == 1)) | length >= 9' ollama.json
	check "OpenAI's API gives the same ranks" --slurp '.[0] == .[1]' ollama.json openai.json
	check "at least half of the turns are told their note" 'map(select(.right)) | length >= 6' related.json
	check "no turn on another subject is told any" 'length == 6 and add == []' unrelated.json
}
