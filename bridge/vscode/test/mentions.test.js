import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { blocksOf, draftOf, labelOf, search, withLines } from "../src/mentions.ts";

const files = (...labels) => labels.map((label) => ({ label, uri: `file:///${label}` }));

test("a label is the file's name and its lines", () => {
	const uris = ["file:///a/b%20c.go#L3:9", "file:///a/b.go#L3:3", "file:///a/100%.go#L3", "untitled:Untitled-1", "problems:///a/b.go#L1:2"];
	assert.deepEqual(uris.map(labelOf), ["b c.go:3-9", "b.go:3", "100%.go:3", "Untitled-1", "Problems in b.go"]);
});

test("a name's start ranks above a path, and that above scattered letters", () => {
	const found = search(files("m/a/i/n", "main/x.go", "other.go", "cmd/deep/Main.go"), "main");
	assert.deepEqual(found, files("cmd/deep/Main.go", "main/x.go", "m/a/i/n"));
});

test("a picked file becomes a link where it stands, unless the text no longer names it", () => {
	const draft = { text: "see @a.go, @a.go.txt and @(b) [c].md.", files: files("a.go", "(b) [c].md", "deleted.go"), images: [] };
	const blocks = blocksOf(draft, []).map(({ text, uri }) => text ?? uri);
	assert.deepEqual(blocks, ["see ", "file:///a.go", ", @a.go.txt and ", "file:///(b) [c].md", "."]);
});

test("a file with lines is linked with those, picked or not", () => {
	const text = "see @a.go:10-20, @d/b.go#L3 and @none.go:1";
	const draft = { text, files: [...files("a.go"), ...withLines(text, files("a.go", "d/b.go"))], images: [] };
	const blocks = blocksOf(draft, []).map(({ text, uri }) => text ?? uri);
	assert.deepEqual(blocks, ["see ", "file:///a.go#L10:20", ", ", "file:///d/b.go#L3:3", " and @none.go:1"]);
});

test("only a line that starts with a bang is the user's own command", () => {
	const shell = (text) => Boolean(blocksOf({ text, files: [], images: [] }, [])[0]._meta?.tenon.shell);
	const { commands, prompts } = JSON.parse(readFileSync(new URL("../../../testdata/shell-lines.json", import.meta.url), "utf8"));
	assert.deepEqual([...commands, ...prompts].filter(shell), commands);
});

test("a prompt that was sent becomes a draft that sends the same", () => {
	const parts = [
		{ type: "text", text: "see " },
		{ type: "mention", uri: "file:///a.go#L3:9" },
		{ type: "image", url: "data:image/png;base64,AA==" },
	];
	const blocks = blocksOf(draftOf(parts), []).map(({ text, uri, data }) => text ?? uri ?? data);
	assert.deepEqual(blocks, ["see ", "file:///a.go#L3:9", "AA=="]);
});
