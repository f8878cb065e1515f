// What the editor can add to a prompt: the active file or its selection, its problems, and the workspace's files.
import type { ContentBlock } from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import { labelOf } from "./mentions.ts";
import type { Mention } from "./messages.ts";

const limits = { problems: 50, files: 100_000 };

export interface Offer extends Mention {
	block(): ContentBlock;
}

/** What the file in front of the user offers. A diff or an output pane in its place offers nothing. */
export function offers(): Offer[] {
	const editor = vscode.window.activeTextEditor;
	if (!editor || !["file", "untitled"].includes(editor.document.uri.scheme)) return [];
	const { document, selection } = editor;
	// A selection that ends at the start of a line does not take in that line.
	const [first, last] = [selection.start.line, selection.end.line - (selection.end.character === 0 ? 1 : 0)];
	const range = selection.isEmpty ? undefined : selection;
	const uri = document.uri.toString() + (range ? `#L${first + 1}:${last + 1}` : "");
	const label = labelOf(uri);
	const block = (): ContentBlock =>
		range || document.isUntitled
			? { type: "resource", resource: { uri, text: document.getText(range) } }
			: { type: "resource_link", uri, name: label };

	const problems = vscode.languages
		.getDiagnostics(document.uri)
		.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
		.filter((problem) => !range || (problem.range.start.line <= last && problem.range.end.line >= first));
	if (problems.length === 0) return [{ uri, label, block }];
	const resource = { uri: uri.replace(/^\w+:/, "problems:"), text: list(problems) };
	const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
	return [
		{ uri, label, block },
		{ uri: resource.uri, label: count, block: () => ({ type: "resource", resource }) },
	];
}

function list(problems: vscode.Diagnostic[]): string {
	const lines = problems
		.toSorted((a, b) => a.severity - b.severity)
		.slice(0, limits.problems)
		.map(({ range, severity, message }) => `line ${range.start.line + 1}: ${vscode.DiagnosticSeverity[severity]}: ${message}`);
	if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
	return lines.join("\n");
}

export function onOffers(listener: () => void): vscode.Disposable {
	return vscode.Disposable.from(
		vscode.window.onDidChangeActiveTextEditor(listener),
		vscode.window.onDidChangeTextEditorSelection(listener),
		vscode.languages.onDidChangeDiagnostics(listener),
	);
}

/** The workspace's files, less those that the user hides from the explorer or from searches. */
export async function files(): Promise<Mention[]> {
	const hidden = ["files", "search"].flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section).get("exclude", {})));
	// Braces do not nest.
	const globs = hidden.filter(([glob, on]) => on === true && !glob.includes("{")).map(([glob]) => glob);
	const found = await vscode.workspace.findFiles("**", `{${globs.join(",")}}`, limits.files);
	return found.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri: uri.toString() }));
}

/** Shows a file that the chat names, by URI or by a path from the first folder, with any "#L" line. */
export async function reveal(link: string): Promise<void> {
	const root = vscode.workspace.workspaceFolders?.[0]?.uri;
	const parsed = vscode.Uri.parse(new URL(link, `${root ?? "file://"}/`).href);
	if (parsed.scheme === "problems") return vscode.commands.executeCommand("workbench.actions.view.problems");
	if (!["file", "untitled"].includes(parsed.scheme) || parsed.authority !== (root?.authority ?? "")) return;
	const uri = parsed.with({ fragment: "", query: "" });
	if (uri.scheme === "file" && (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) {
		return vscode.commands.executeCommand("revealInExplorer", uri);
	}
	const line = Number(/^L(\d+)/.exec(parsed.fragment)?.[1]) - 1;
	return vscode.commands.executeCommand("vscode.open", uri, { selection: line >= 0 ? new vscode.Range(line, 0, line, 0) : undefined });
}
