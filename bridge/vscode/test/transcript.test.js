import assert from "node:assert/strict";
import { test } from "node:test";
import { outputLimit, Transcript } from "../src/transcript.ts";

const chunk = (kind, messageId, text) => ({ sessionUpdate: `${kind}_chunk`, messageId, content: { type: "text", text } });
const call = (toolCallId, fields) => ({ sessionUpdate: "tool_call_update", toolCallId, ...fields });

function after(...updates) {
	const transcript = new Transcript();
	for (const update of updates) transcript.apply(update);
	return transcript;
}

test("chunks join while their kind and ID stay the same", () => {
	const chunks = [
		["agent_thought", "1", "a"],
		["agent_message", "1", "b"],
		["agent_message", "1", "c"],
		["agent_message", "2", "d"],
	];
	const { items } = after(...chunks.map((args) => chunk(...args)));
	assert.deepEqual(
		items.map(({ type, parts }) => `${type} ${parts[0].text}`),
		["thought a", "agent bc", "agent d"],
	);
});

test("an update changes only the fields that it has, and a diff's texts stay out of the card", () => {
	const content = [{ type: "diff", path: "/a", oldText: "before", newText: "after" }];
	const transcript = after(call("x", { title: "Edit", content }), call("x", { status: "completed", title: null, content: null }));
	const [{ title, status, changes }] = transcript.items;
	assert.deepEqual([title, status, changes, transcript.diffs.get("x")], ["Edit", "completed", ["/a"], content]);
	assert.doesNotMatch(JSON.stringify(transcript.items), /before/);
});

test("only what changed is taken", () => {
	const transcript = after(call("x"), call("y"));
	transcript.take(false);
	transcript.apply(call("y", { status: "failed" }));
	const places = (all) => transcript.take(all).map(([place]) => place);
	assert.deepEqual([places(false), places(false), places(true)], [[1], [], [0, 1]]);
});

test("output loses colours and overwritten lines, and keeps its end", () => {
	const output = (...pieces) => after(...pieces.map((data) => call("x", { _meta: { terminal_output: { data } } }))).items[0].output;
	assert.equal(output("\x1b[31mred\x1b[0m\r", "\n10%\r", "90%\r100%\n"), "red\n100%\n");
	assert.equal(output("start", "x".repeat(outputLimit), "end"), `${"x".repeat(outputLimit - 3)}end`);
});
