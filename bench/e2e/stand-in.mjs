// @ts-check
// Usage: node stand-in.mjs PORT TENON-PORT ROOT
// The conformance suite can send no token, and asks for the fixtures of a test server by name.
// This adds the token, and names a real tool or file in each fixture's place. Responses pass unchanged.
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [port, upstream, root] = process.argv.slice(2);
const folder = pathToFileURL(root).href;
/** @type {Record<string, object | undefined>} */
const standIns = {
  test_simple_text: { name: "read_file", arguments: { path: "a.txt" } },
  test_image_content: { name: "read_file", arguments: { path: "a.png" } },
  test_error_handling: { name: "read_file", arguments: { path: "missing.txt" } },
  test_tool_with_progress: { name: "run_command", arguments: { command: "echo 1; sleep 1; echo 2; sleep 1; echo 3; sleep 1" } },
  "test://static-text": { uri: `${folder}/a.txt` },
  "test://static-binary": { uri: `${folder}/a.png` },
  "test://template/123/data": { uri: `${folder}/123/data` },
};

createServer(async (req, res) => {
  let body = await text(req);
  const message = JSON.parse(body || "{}");
  const standIn = standIns[message.params?.name ?? message.params?.uri];
  if (standIn) body = JSON.stringify({ ...message, params: { ...message.params, ...standIn } });
  const headers = { ...req.headers, authorization: `Bearer ${process.env.TENON_TOKEN}`, "content-length": Buffer.byteLength(body) };
  request({ host: "127.0.0.1", port: upstream, method: req.method, path: req.url, headers }, (answer) => {
    answer.pipe(res.writeHead(answer.statusCode ?? 502, answer.headers));
  }).end(body);
}).listen(Number(port), "127.0.0.1");
