// Bundles the extension and its view into out/, with the licences of all that the bundles hold.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("out", { recursive: true, force: true });
const both = { bundle: true, minify: true, metafile: true, target: "es2023" } as const;
const bundles = await Promise.all([
	build({ ...both, entryPoints: ["src/extension.ts"], outfile: "out/extension.cjs", platform: "node", external: ["vscode"] }),
	build({ ...both, entryPoints: ["view/main.ts", "view/style.css"], outdir: "out", loader: { ".ttf": "file" } }),
]);

const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
const packages = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licences = [...packages].flatMap((folder) =>
	readdirSync(folder)
		.filter((name) => /^licen[cs]e/i.test(name))
		.map((name) => `== ${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("out/LICENSES.txt", [readFileSync("../../LICENSE", "utf8"), ...licences].join("\n\n"));
