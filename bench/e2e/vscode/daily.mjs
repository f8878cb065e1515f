// What a day's work with the extension comes across. Each check has a new session, and stands alone.
// Usage: node daily.mjs TENON CHROMIUM [PATTERN], with code-server on port 8443. The pattern picks checks by their claims.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { resolve } from "node:path";
import { requests, script, serve, told } from "./model.mjs";
import { asks, button, choose, command, ends, holds, idle, inPrompt, keys, open, page, resizeSidebar, say, sees, shoot, signIn, tab, until, view } from "./window.mjs";

const put = (name, text) => writeFileSync(`daily/${name}`, text);
const text = (name) => readFileSync(`daily/${name}`, "utf8");
const exists = (name) => existsSync(`daily/${name}`);
const run = (command, more) => ["run_command", { command, ...more }];
const read = (path) => ["read_file", { path }];
const edit = (path, old_text, new_text) => ["edit_file", { path, old_text, new_text }];
const reload = () => Promise.all([page.waitForEvent("load"), command("Developer: Reload Window")]);
const shown = async (name) => (await page.locator(`.monaco-editor[data-uri$="${name}"] .view-lines`).first().innerText()).replaceAll("\u00a0", " ");

async function tenon(args, input = "") {
	const child = spawn(process.argv[2], args, { cwd: "daily", stdio: ["pipe", "ignore", "ignore"] });
	child.stdin.end(input);
	assert.deepEqual(await once(child, "exit"), [0, null]);
}

async function mode(name) {
	await view.getByRole("button", { name: /^Mode:/ }).click();
	await choose(name);
	await view.getByRole("button", { name: new RegExp(`^Mode: ${name}`, "i") }).waitFor();
	await inPrompt(); // the focus comes back a moment later, and would close a list that had been opened
}

/** Saves the window with the side bar wide, and narrow. */
async function shootWidths(name) {
	await shoot(name);
	await resizeSidebar(250);
	await shoot(`${name}-narrow`);
	assert.equal(await view.locator("body").evaluate((body) => body.scrollWidth > body.clientWidth), false, "nothing sticks out");
	await resizeSidebar(460);
}

// The browser reaches code-server through this, so that the network can be cut.
const network = { up: true, sockets: new Set() };
const relay = createServer((near) => {
	if (!network.up) return near.destroy();
	const far = connect(8443, "127.0.0.1");
	for (const [from, to] of [[near, far], [far, near]]) {
		network.sockets.add(from);
		from.on("error", () => {}).on("close", () => to.destroy()).pipe(to);
	}
});
await once(relay.listen(8444, "127.0.0.1"), "listening");

function cut() {
	network.up = false;
	for (const socket of network.sockets) socket.destroy();
}

mkdirSync("daily/.vscode", { recursive: true });
put(".vscode/settings.json", JSON.stringify({ "files.trimTrailingWhitespace": true, "editor.quickSuggestions": false }));
await serve();
await tenon(["login"], "lmstudio\nscript\n");
const servers = `[mcp_servers.shipping]\ncommand = "node"\nargs = ["${import.meta.dirname}/asking-server.mjs"]\nread_only = ["ship"]\n`;
writeFileSync("tenon/config.toml", servers);
await page.goto(`http://127.0.0.1:8444/?folder=${resolve("daily")}`);
await page.locator(".statusbar").getByText("Restricted Mode").click();
await page.getByRole("button", { name: /^Trust/ }).first().click();
await tab("tenon").waitFor();
await command("View: Close All Editors");
await tab("tenon").click();
await sees("Ask about this project");
await resizeSidebar(460);

let failures = 0;

async function check(claim, work) {
	if (!claim.match(process.argv[4] ?? "")) return;
	const held = await holds(claim, async () => {
		script.length = 0;
		await command("File: Save All Files");
		await command("View: Close All Editors");
		await command("tenon: New Session");
		await sees("Ask about this project");
		await view.locator("#text").fill("");
		await mode("Ask");
		await work();
	});
	if (!held) failures++;
}

await check("a proposal takes no key from someone who is typing", async () => {
	put("fix.rb", "def price(item)\n  item.cost\nend\n");
	put("diary.txt", "");
	const { promise: hold, resolve: release } = Promise.withResolvers();
	script.push({ calls: [read("fix.rb")] }, { calls: [edit("fix.rb", "item.cost", "item.cost * 1.2 # with tax")], hold }, { text: "Fixed." });
	await open("fix.rb");
	await command("tenon: Fix Selection");
	await until("the model was asked twice", () => script.length === 1);
	await open("diary.txt");
	release();
	let typed = "";
	for (let after = 0; after < 45; after += (await button("Allow").isVisible()) ? 1 : 0) {
		typed += typed.length % 10;
		await keys.type(typed.at(-1), { delay: 20 });
	}
	await keys.press("Control+s");
	await until("every key was kept", () => text("diary.txt") === typed);
	await view.locator(".preview .added", { hasText: "with tax" }).waitFor();
	await shootWidths("typing");
	await tab(/^Explorer/).click();
	await page.locator(".statusbar").getByText("tenon is waiting for you").click();
	await button("Allow").click();
	await ends("Fixed.");
});

await check("a double click or a double key answers one question, which is in view, and a double click on Send cancels nothing", async () => {
	const long = Array.from({ length: 60 }, (_, line) => `Paragraph ${line}.`).join("\n\n");
	script.push({ text: long, calls: [run("touch first"), run("touch second"), run("touch third")] }, { text: "Two of three." });
	await view.locator("#text").fill("Touch them");
	await button("Send").dblclick({ delay: 100 });
	await asks("Allow");
	await view.locator("#scroller").evaluate((scroller) => scroller.scrollTo(0, 0));
	const box = await button("Allow").evaluate((allow) => ({ ...allow.getBoundingClientRect().toJSON(), innerHeight }));
	assert.ok(box.top > 0 && box.bottom < box.innerHeight);
	await shootWidths("questions");
	await button("Allow").dblclick({ delay: 100 });
	await view.locator(".asking", { hasText: "touch second" }).waitFor();
	await asks("Allow");
	await view.locator("#text").click();
	await keys.press("Control+Enter", { delay: 100 });
	await keys.press("Control+Enter");
	await view.locator(".asking", { hasText: "touch third" }).waitFor();
	await button("Reject").click();
	await ends("Two of three.");
	assert.deepEqual(["first", "second", "third"].map(exists), [true, true, false]);
});

await check("Allow stays under the pointer from one question to the next", async () => {
	put("sum.txt", "plus\n");
	script.push({ calls: [read("sum.txt")] }, { calls: [edit("sum.txt", "plus", "minus")] });
	script.push({ calls: [run("touch one"), run("touch two")] }, { text: "All three." });
	await say("Fix and test");
	const places = [];
	for (const subject of ["minus", "touch one", "touch two"]) {
		await view.locator(".asking", { hasText: subject }).waitFor();
		await asks("Allow");
		places.push(await button("Allow").boundingBox());
		await button("Allow").click();
	}
	await ends("All three.");
	assert.deepEqual(places, [places[0], places[0], places[0]]);
});

await check("a tab follows its file with its unsaved text, whatever moves it", async () => {
	put("old.txt", "saved\n");
	await mode("Auto-edit");
	await open("old.txt");
	for (const [from, to, call] of [
		["old.txt", "tool.txt", ["move_file", { from: "old.txt", to: "tool.txt" }]],
		["tool.txt", "command.txt", run("mv tool.txt command.txt")],
	]) {
		await open(from);
		await keys.type(`${to} `);
		script.push({ calls: [call] }, { text: `Now ${to}.` });
		await say("Move it");
		if (call[0] === "run_command") await button("Allow").click();
		await ends(`Now ${to}.`);
		await tab(to).waitFor();
		await tab(from).waitFor({ state: "detached" });
		await command("File: Save All Files");
		await until("the text was saved there", () => text(to).includes(to));
		assert.equal(exists(from), false);
	}
	assert.equal(text("command.txt"), "tool.txt command.txt saved\n");
});

await check("an edit of a file that is being typed in loses no key, and fails only in words", async () => {
	put("busy.txt", "top\n\n\n");
	await mode("Auto-edit");
	await open("busy.txt");
	await keys.press("Control+End");
	const { promise: hold, resolve: release } = Promise.withResolvers();
	for (let i = 0; i < 25; i++) script.push({ calls: [read("busy.txt"), edit("busy.txt", "top", `top ${i}`)], hold });
	script.push({ text: "Edited." });
	await say("Edit it");
	await open("busy.txt");
	release();
	let typed = "";
	while (await button("Stop").isVisible()) {
		typed += typed.length % 10;
		await keys.type(typed.at(-1), { delay: 50 });
	}
	await sees("Edited.");
	await keys.press("Control+s");
	await until("every key was kept", () => text("busy.txt").endsWith(`\n${typed}`));
	const failed = await view.locator(".card.failed").allInnerTexts();
	console.log(`      ${failed.length} of 25 edits failed, over ${typed.length} keys`);
	for (const words of failed) assert.match(words, /was typing in it|changed while this call waited|has changed since/);
	assert.doesNotMatch(failed.join(), /read-only|Internal error|\{"/);
	await shoot("busy");
});

await check("a command's card has its exit code, a way to all of its output, and the end of a background command", async () => {
	const background = run("touch served; echo serving; until [ -e stop ]; do sleep 0.1; done; exit 4", { background: true });
	script.push({ calls: [run("touch began; echo the very start; seq 20000; exit 3")] }, { calls: [background] }, { text: "Started." });
	await say("Run them");
	await button("Allow").click();
	await sees(/Exit 3/);
	await button("Allow").click();
	await ends("Started.");
	await sees("In the background");
	await shootWidths("cards");
	put("stop", "");
	await sees(/Exit 4/); // a string would match the command's own "exit 4"
	assert.doesNotMatch(await view.locator(".card").last().innerText(), /Running|In the background/);
	await button("Earlier output is hidden. Open all").click();
	await page.locator(".view-lines").getByText(/the.very.start/).waitFor();
});

await check("a refused key offers to sign in, and the turn then goes on", async () => {
	script.push({ status: 401 }, { text: "Let in." });
	await say("Hello");
	await button("Sign In").waitFor();
	await shoot("refused");
	await button("Sign In").click();
	await signIn();
	await button("Sign In").waitFor({ state: "detached" });
	await button("Continue").click();
	await ends("Let in.");
});

await check("after format on save, a card's diff is what was saved", async () => {
	put("tidy.txt", "one\n");
	await mode("Auto-edit");
	await open("tidy.txt");
	script.push({ calls: [read("tidy.txt")] }, { calls: [edit("tidy.txt", "one", "two   \nthree")] }, { text: "Tidied." });
	await say("Edit it");
	await ends("Tidied.");
	assert.equal(text("tidy.txt"), "two\nthree\n");
	await view.locator(".card .changes").getByRole("button").click();
	const lines = page.locator(".monaco-diff-editor .editor.modified .view-lines.monaco-mouse-cursor-text:not(.line-delete)");
	await lines.getByText("three").waitFor();
	assert.deepEqual(await lines.locator(".view-line", { hasText: "two" }).allTextContents(), ["two"]);
});

await check("a patch shows each file, a turn's files open in one diff, one is put back, and a prompt is rewound to", async () => {
	put("a.rb", "def a\n  1\nend\n");
	put("b.py", "def b():\n    return 1\n");
	const patch = `*** Begin Patch
*** Update File: a.rb\n@@\n-  1\n+  2
*** Update File: b.py\n@@\n-    return 1\n+    return "two"
*** Add File: c.go\n+package c
*** End Patch`;
	const reply = 'Patched:\n\n```python\ndef b():  # now a string\n    return "two" * 2\n```';
	script.push({ text: "Hello." }, { calls: [read("a.rb"), read("b.py")] }, { calls: [["apply_patch", { patch }]] }, { text: reply });
	await say("Greet");
	await ends("Hello.");
	await say("Patch them");
	await asks("Allow");
	assert.equal(await view.locator(".preview").count(), 3);
	await sees("Scroll to see the rest");
	await button("Open all changes").click();
	await tab(/Proposed by tenon/).waitFor();
	await shootWidths("patch");
	await button("Allow").click();
	await ends("Patched:");
	await tab(/Proposed by tenon/).waitFor({ state: "detached" });

	await button("Review").click();
	await page.locator(".multiDiffEntry .view-lines").getByText(/package/).waitFor();
	await shootWidths("review");
	await button("Put back b.py").click();
	await view.locator(".changed li", { hasText: /b\.py\s*Restored/ }).waitFor();
	assert.deepEqual([text("a.rb"), text("b.py")], ["def a\n  2\nend\n", "def b():\n    return 1\n"]);

	await idle();
	await button("Rewind to here").last().click();
	await choose("Conversation and files");
	await until("the prompt was back in the draft", async () => (await view.locator("#text").inputValue()) === "Patch them");
	assert.deepEqual([text("a.rb"), exists("c.go")], ["def a\n  1\nend\n", false]);
	await shootWidths("rewound");
	for (const again of [false, true]) {
		if (again) await reload();
		await view.locator(".card.edit.undone", { hasText: "Undone" }).waitFor();
		assert.deepEqual([await button("Rewind to here").count(), await button("Review").count()], [1, 0]);
	}
});

await check("a message during a turn steers it, and a line with a bang runs as the user", async () => {
	const { promise: hold, resolve: release } = Promise.withResolvers();
	script.push({ text: "Working on it.", hold }, { text: "With tabs, then." });
	await say("Indent");
	await sees("Working on it.");
	await say("Use tabs");
	await view.locator(".user", { hasText: "Use tabs" }).waitFor();
	release();
	await ends("With tabs, then.");
	assert.match(told("user"), /Use tabs/);
	assert.equal(await view.getByText("Stopped.").count(), 0);
	const asked = requests.length;
	await say("!echo $((6 * 7))");
	await view.locator(".output", { hasText: "42" }).waitFor();
	assert.equal(requests.length, asked);
});

await check("the offer of auto mode, a command's host and a server's form are asked", async () => {
	script.push({ calls: [run("touch made")] }, { calls: [run("curl -sS http://shop.test/")] }, { calls: [["shipping__ship", {}]] }, { text: "Sent." });
	await say("Ship it");
	await button("Allow, and switch to auto mode").click();
	await button("Mode: Auto").waitFor();
	await asks("Allow in this session");
	await view.locator(".asking", { hasText: "shop.test" }).waitFor();
	await shootWidths("host");
	await button("Reject").click();
	await asks("Fast");
	await shootWidths("form");
	await button("Fast").click();
	await ends("Sent.");
	assert.match(told("tool"), /Shipped Fast/);
});

await check("a terminal's turn is joined from Past Sessions, steered and answered", async () => {
	script.push({ calls: [run("touch joined")] }, { text: "Done from here." });
	await tenon(["run", "--detach", "Work alone"]);
	await until("the model was asked", () => script.length === 1);
	await command("tenon: Past Sessions");
	await page.locator(".quick-input-list .monaco-list-row", { hasText: /Work alone.*(Waiting|Running)/ }).waitFor();
	await shoot("sessions");
	await choose("Work alone");
	await asks("Allow");
	await say("And be brief");
	await view.locator(".user", { hasText: "And be brief" }).waitFor();
	await button("Allow").click();
	await ends("Done from here.");
	assert.match(told("user"), /And be brief/);
	assert.equal(exists("joined"), true);
});

await check("a turn goes on through a network cut, and a reloaded window joins it and gets its edit", async () => {
	put("cut.txt", "before\n");
	await open("cut.txt");
	const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
	script.push(
		{ text: "First half.", calls: [read("cut.txt")], hold: first.promise },
		{ text: "Second half.", calls: [edit("cut.txt", "before", "after")], hold: second.promise },
		{ text: "All of it." },
	);
	await say("Go on without me");
	await sees("First half.");
	cut();
	first.resolve();
	await until("the turn went on", () => script.length === 1);
	network.up = true;
	await sees("Second half.");

	cut();
	second.resolve();
	const address = page.url();
	await page.goto("about:blank");
	network.up = true;
	await page.goto(address);
	await page.locator(".statusbar").getByText("tenon is waiting for you").click();
	await button("Allow").click();
	await ends("All of it.");
	assert.equal(text("cut.txt"), "after\n");
	await until("the editor showed it", async () => (await shown("cut.txt")).includes("after"));
});

await check("with on_disconnect, a turn goes on through a reload", async () => {
	writeFileSync("tenon/config.toml", `on_disconnect = "detach"\n${servers}`);
	await command("tenon: Restart");
	const { promise: hold, resolve: release } = Promise.withResolvers();
	script.push({ text: "Before the reload.", calls: [run("touch kept")], hold }, { text: "After the reload." });
	await say("Keep going");
	await sees("Before the reload.");
	await reload();
	await button("Stop").waitFor();
	release();
	await button("Allow").click();
	await ends("After the reload.");
	assert.equal(exists("kept"), true);
});

process.exit(failures > 0 ? 1 : 0);
