// Mentions of files: their labels, finding one, and their places in a prompt.
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Draft, Mention, Part } from "./messages.ts";

/** A short name for a URI, such as "main.go:3-9". */
export function labelOf(uri: string): string {
	const [path = "", fragment = ""] = uri.split("#");
	let name = path.split(/[/:]/).findLast(Boolean) ?? uri;
	try {
		name = decodeURIComponent(name);
	} catch {
		// Another editor left a "%" unescaped.
	}
	if (uri.startsWith("problems:")) return `Problems in ${name}`;
	const [, from, to = from] = /^L(\d+)(?::(\d+))?$/.exec(fragment) ?? [];
	return from ? `${name}:${from}${to === from ? "" : `-${to}`}` : name;
}

/** The best matches: by the start of the name, then anywhere in the path, then by its letters in order. */
export function search(files: Mention[], query: string): Mention[] {
	const wanted = query.toLowerCase();
	const rank = (path: string): number => {
		if (path.startsWith(wanted, path.lastIndexOf("/") + 1)) return 3;
		if (path.includes(wanted)) return 2;
		let at = -1;
		for (const letter of wanted) {
			at = path.indexOf(letter, at + 1);
			if (at < 0) return 0;
		}
		return 1;
	};
	return files
		.map((file) => ({ file, rank: rank(file.label.toLowerCase()) }))
		.filter(({ rank }) => rank > 0)
		.sort((a, b) => b.rank - a.rank || a.file.label.length - b.file.label.length)
		.slice(0, 30)
		.map(({ file }) => file);
}

/** A prompt that was sent, as a draft that would send it again. */
export function draftOf(parts: Part[]): Draft {
	const draft: Draft = { text: "", files: [], images: [], context: [] };
	for (const part of parts) {
		if (part.type === "text") {
			draft.text += part.text;
		} else if (part.type === "image") {
			const [, mimeType = "", data = ""] = /^data:(.*?);base64,(.*)$/.exec(part.url) ?? [];
			draft.images.push({ mimeType, data });
		} else if (part.uri.startsWith("file:")) {
			const label = labelOf(part.uri);
			draft.files.push({ label, uri: part.uri });
			draft.text += `@${label}`;
		}
	}
	return draft;
}

/**
 * A line that starts with "!" is a command that the user runs, unless it starts a Markdown image. core.Shell decides that,
 * but the view must know it as the user types. testdata/shell-lines.json holds both to one rule.
 */
export function isShell(text: string): boolean {
	return /^!(?!\[)\s*\S/.test(text);
}

/** The files that a text names with their lines, as "@a.go:10-20" or "@a.go#L10-20", which need not have been picked. */
export function withLines(text: string, files: Mention[]): Mention[] {
	return [...text.matchAll(/(?<=^|[\s(])@(([^\s@]+?)(?::|#L)(\d+)(?:-L?(\d+))?)\b/g)].flatMap(([, label = "", name, from, to = from]) => {
		const file = files.find((file) => file.label === name);
		return file ? { label, uri: `${file.uri}#L${from}:${to}` } : [];
	});
}

/** A draft as a prompt: its text with each picked file in its place, then the editor's context, then the images. */
export function blocksOf(draft: Draft, context: ContentBlock[]): ContentBlock[] {
	if (isShell(draft.text)) return [{ type: "text", text: draft.text.trim(), _meta: { tenon: { shell: true } } }];
	const files = new Map(draft.files.map((file) => [`@${file.label}`, file]));
	const names = [...files.keys()].sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
	const text = draft.text.trim() + (context.length > 0 ? "\n" : "");
	const pieces = names.length > 0 ? text.split(new RegExp(`(${names.join("|")})(?![./-]?\\w)`)) : [text];
	const words = pieces.filter(Boolean).map((text): ContentBlock => {
		const file = files.get(text);
		return file ? { type: "resource_link", uri: file.uri, name: file.label } : { type: "text", text };
	});
	return [...words, ...context, ...draft.images.map((image) => ({ type: "image" as const, ...image }))];
}
