import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { test } from "node:test";
import { find, Missing, run } from "../src/program.ts";

test("the program is found by the setting, on PATH or in ~/go/bin, and never by a relative path", (t) => {
	const home = mkdtempSync(join(tmpdir(), "tenon"));
	t.after(() => rmSync(home, { recursive: true }));
	const [bin, go] = [join(home, "bin"), join(home, "go", "bin")];
	for (const folder of [bin, go]) {
		mkdirSync(folder, { recursive: true });
		writeFileSync(join(folder, "tenon"), "", { mode: 0o755 });
	}
	assert.equal(find("", [home, bin].join(delimiter), home), join(bin, "tenon"));
	assert.equal(find("", relative(".", bin), home), join(go, "tenon"));
	assert.equal(find("~/go/bin/tenon", bin, home), join(go, "tenon"));
	for (const setting of [bin, "tenon", join(home, "none")]) assert.throws(() => find(setting, bin, home), Missing);
	assert.throws(() => find("", "", bin), /go install/);
});

test("a program that fails says how", async () => {
	const ended = (program, ...args) => run(program, args, () => {}).ended;
	assert.equal(
		await ended(process.execPath, "-e", "console.error('bad flag'); process.exitCode = 2"),
		"tenon ended with exit code 2.\nbad flag",
	);
	assert.match(await ended(join(import.meta.dirname, "none")), /could not be started.*ENOENT/);
});

test("the extension has the program's version, and its lock file names no registry", () => {
	const read = (path) => readFileSync(join(import.meta.dirname, "..", path), "utf8");
	assert.ok(read("../../internal/version/version.go").includes(`"${JSON.parse(read("package.json")).version}"`));
	assert.doesNotMatch(read("package-lock.json"), /"resolved"/);
});
