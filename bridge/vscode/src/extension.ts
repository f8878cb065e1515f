// Joins the chat to VS Code: its commands, its view's requests, and its settings.
import * as vscode from "vscode";
import { Chat } from "./chat.ts";
import { files, offers, onOffers, reveal } from "./context.ts";
import { Diffs, proposalOf } from "./diffs.ts";
import { read, write } from "./documents.ts";
import { folders, offerMcp, start, terminal } from "./launch.ts";
import { blocksOf, search } from "./mentions.ts";
import type { Draft, Mention, Request } from "./messages.ts";
import { pickOption, pickSession } from "./pickers.ts";
import { Sidebar } from "./sidebar.ts";

/** How long changes gather before the view is told, in milliseconds. */
const batch = 40;

let chat: Chat;

export function activate({ subscriptions, workspaceState, extensionUri }: vscode.ExtensionContext): void {
	const log = vscode.window.createOutputChannel("tenon");
	const remember = (id: string): void => void workspaceState.update("session", id);
	const found = new vscode.EventEmitter<void>();
	chat = new Chat({ start: () => start(log, found), folders, read, write, terminal, remember, changed }, workspaceState.get("session"));
	const diffs = new Diffs(chat, subscriptions);
	const sidebar = new Sidebar(chat, vscode.Uri.joinPath(extensionUri, "out"), (request) => report(() => handle(request)));
	let timer: NodeJS.Timeout | undefined;
	let asking = false;
	let listed: Promise<Mention[]> | undefined;

	function changed(): void {
		if (timer) return;
		timer = setTimeout(() => {
			timer = undefined;
			sidebar.update();
			void report(() => diffs.follow());
			if (asking === chat.questions.cards.length > 0) return;
			asking = !asking;
			void vscode.commands.executeCommand("setContext", "tenon.asking", asking);
		}, batch);
	}

	async function send(draft: Draft): Promise<void> {
		const context = offers().filter((offer) => draft.context.includes(offer.uri));
		const blocks = context.map((offer) => offer.block());
		if (!(await chat.prompt(blocksOf(draft, blocks)))) sidebar.post({ type: "refused", draft });
	}

	async function about(text: string): Promise<void> {
		const context = offers().map((offer) => offer.uri);
		if (context.length === 0) throw new Error("the active editor shows no file; open one, and select the code");
		await Promise.all([send({ text, files: [], images: [], context }), sidebar.focus(false)]);
	}

	function handle(request: Request): unknown {
		switch (request.type) {
			case "ready":
				return chat.ready();
			case "prompt":
				return send(request.draft);
			case "continue":
				return chat.prompt([{ type: "text", text: "/continue" }]);
			case "stop":
				return chat.stop();
			case "new":
				return chat.switch();
			case "restart":
				return chat.restart();
			case "signIn":
				return chat.signIn(request.id).then(() => sidebar.focus());
			case "answer":
				return chat.questions.answer(request.card, request.answer);
			case "pick":
				return pickOption(chat, request.id).finally(() => sidebar.focus());
			case "diff":
				return diffs.show(request.card, request.index, false);
			case "open":
				return reveal(request.uri);
			case "search":
				if (request.text === "" || !listed) listed = files(); // once for each "@"
				return listed.then((all) => sidebar.post({ type: "files", query: request.text, files: search(all, request.text) }));
			case "copy":
				return vscode.env.clipboard.writeText(request.text);
			case "warn":
				return vscode.window.showWarningMessage(request.text);
			case "settings":
				return vscode.commands.executeCommand("workbench.action.openSettings", "@ext:tenon.tenon");
			case "folder":
				return vscode.commands.executeCommand("vscode.openFolder");
		}
	}

	const proposal = (uri?: vscode.Uri): string | undefined => proposalOf(uri ?? vscode.window.activeTextEditor?.document.uri);
	const commands: Record<string, (uri?: vscode.Uri) => unknown> = {
		open: () => sidebar.focus(),
		new: () => Promise.all([chat.switch(), sidebar.focus()]),
		sessions: () => pickSession(chat).then(() => sidebar.focus()),
		ask: () => sidebar.focus(true),
		explain: () => about("Explain this code."),
		fix: () => about("Fix the problems in this code."),
		accept: (uri) => chat.questions.choose("allow_once", proposal(uri)),
		reject: (uri) => chat.questions.choose("reject_once", proposal(uri)),
		stop: () => chat.stop(),
		login: () => terminal(["login"]).then(() => chat.ready()),
		restart: () => chat.restart(),
	};
	subscriptions.push(
		log,
		offerMcp(found),
		onOffers(changed),
		vscode.window.registerWebviewViewProvider("tenon.chat", sidebar, { webviewOptions: { retainContextWhenHidden: true } }),
		vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tenon") && chat.status.notice && chat.restart()),
		...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`tenon.${name}`, (uri) => report(() => run(uri)))),
	);
}

export function deactivate(): Promise<void> {
	return chat.dispose();
}

async function report(work: () => unknown): Promise<void> {
	try {
		await work();
	} catch (error) {
		// A notification would make a link of "[text](command:name)".
		void vscode.window.showErrorMessage(`tenon: ${(error as Error).message.replaceAll("](", "] (")}`);
	}
}
