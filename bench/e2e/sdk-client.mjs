// @ts-check
// Usage: node sdk-client.mjs TABLE COMMAND [ARG]...
// Lists a server's tools, calls each with the table's arguments, and prints { tools, results }.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [tableFile, command, ...args] = process.argv.slice(2);
/** @type {Record<string, { args: Record<string, unknown> } | undefined>} */
const table = JSON.parse(readFileSync(tableFile, "utf8"));
/** @type {Record<string, unknown>} */
const results = {};

const client = new Client({ name: "tenon-e2e", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: { TENON_HOME: process.env.TENON_HOME ?? "" } }));
const { tools } = await client.listTools();
for (const { name } of tools) {
  // callTool throws if the result does not fit the tool's output schema.
  results[name] = await client.callTool({ name, arguments: table[name]?.args });
}
await client.close();
console.log(JSON.stringify({ tools, results }));
