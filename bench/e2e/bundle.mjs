// @ts-check
// Usage: node bundle.mjs FOLDER ROOT
// Prints the command line that a desktop app makes of an unpacked bundle, one word a line.
import { readFileSync } from "node:fs";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, root] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8"));
const config = await getMcpConfigForManifest({ manifest, extensionPath, systemDirs: {}, userConfig: { root }, pathSeparator: "/" });
if (!config) throw new Error("the manifest needs more settings than a root");
console.log([config.command, ...(config.args ?? [])].join("\n"));
