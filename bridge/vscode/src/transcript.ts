// A session as it is shown: the sum of the agent's updates.
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import type * as acp from "@agentclientprotocol/sdk";
import type { Card, Changed, Item, Message, OfTurn, Part } from "./messages.ts";

/** How many characters of a command's output a card shows, from the end. */
export const outputLimit = 50_000;

/** A file that has a new path. The hash is the SHA-256 of what was taken from the old one. */
export interface Move {
	from: string;
	to: string;
	hash: string;
}

/** What tenon adds to updates under _meta. bridge/acp/README.md describes each. */
export interface Extras {
	last_turn?: { can_continue?: boolean; running?: boolean; sign_in?: boolean };
	turn?: { id: number; prompt?: boolean };
	turns?: { standing: { id: number; put_back: string[] | null }[] };
	changed?: Pick<Changed, "files" | "more">;
	moved?: { files: Move[] };
	terminal_output?: { data: string };
	terminal_exit?: { exit_code: number | null };
	background?: { running: boolean; exit_code?: number | null };
}

export class Transcript {
	readonly items: Item[] = [];
	/** By card, as are the outputs. */
	readonly diffs = new Map<string, acp.Diff[]>();
	readonly outputs = new Map<string, string>();
	title = "";
	plan: acp.PlanEntry[] = [];
	usage?: acp.UsageUpdate;
	options: acp.SessionConfigOption[] = [];
	commands: acp.AvailableCommand[] = [];
	/** The prompts that are not answered yet. */
	prompts = 0;
	/** The last turn stopped short, and /continue would go on with it. */
	canContinue = false;
	/** Another process is running a turn of this session. */
	elsewhere = false;
	/** The provider refused the key in the last turn. */
	needsSignIn = false;

	/** The IDs of the turns that stand, in order. */
	#turns: number[] = [];
	readonly #cards = new Map<string, Card>();
	readonly #places = new Map<Item, number>();
	readonly #changed = new Set<Item>();

	apply(update: acp.SessionUpdate): void {
		switch (update.sessionUpdate) {
			case "user_message_chunk":
				this.#chunk("user", update);
				break;
			case "agent_message_chunk":
				this.#chunk("agent", update);
				break;
			case "agent_thought_chunk":
				this.#chunk("thought", update);
				break;
			case "tool_call":
			case "tool_call_update":
				this.card(update);
				break;
			case "plan":
				this.plan = update.entries;
				break;
			case "usage_update":
				this.usage = update;
				break;
			case "config_option_update":
				this.options = update.configOptions;
				break;
			case "available_commands_update":
				this.commands = update.availableCommands;
				break;
			case "session_info_update":
				this.title = update.title ?? this.title;
				this.#info(update._meta ?? {});
		}
	}

	#info({ last_turn: last, turns }: Extras): void {
		if (last) {
			this.canContinue = last.can_continue ?? false;
			this.elsewhere = last.running ?? false;
			this.needsSignIn = last.sign_in ?? false;
		}
		if (!turns) return;
		const standing = new Map(turns.standing.map(({ id, put_back }) => [id, put_back ?? []]));
		this.#turns = [...standing.keys()];
		for (const item of this.items.filter(({ turn }) => turn !== undefined)) {
			const putBack = standing.get(item.turn ?? 0);
			const undone = !putBack;
			if (undone === Boolean(item.undone) && `${putBack ?? ""}` === `${item.putBack ?? ""}`) continue;
			this.put(Object.assign(item, { undone, putBack }));
		}
	}

	/** What /rewind calls a turn. */
	numberOf(turn: number): number {
		const index = this.#turns.indexOf(turn);
		if (index < 0) throw new Error("that turn has been undone");
		return index + 1;
	}

	/** Adds an item, or marks one as changed. */
	put(item: Item): void {
		if (!this.#places.has(item)) this.#places.set(item, this.items.push(item) - 1);
		this.#changed.add(item);
	}

	/** Returns the items that changed since the last call, or all of them, each with its place. */
	take(all: boolean): [number, Item][] {
		const items = all ? this.items : [...this.#changed];
		this.#changed.clear();
		return items.map((item) => [this.#places.get(item) ?? 0, item]);
	}

	/** Lays an update over its card, which is made if there is none. */
	card(update: acp.ToolCallUpdate): Card {
		const id = update.toolCallId;
		const card: Card = this.#cards.get(id) ?? {
			type: "card",
			id,
			title: "",
			kind: "other",
			status: "pending",
			parts: [],
			output: "",
			changes: [],
			turn: this.#turns.at(-1),
		};
		card.title = update.title ?? card.title;
		card.command ||= update.name === "run_command" && update.kind === "execute"; // and not a host that it wants
		card.kind = update.kind ?? card.kind;
		card.status = update.status ?? card.status;
		const at = update.locations?.[0];
		if (at) card.location = pathToFileURL(at.path).href + (at.line ? `#L${at.line}` : "");
		if (update.content) {
			const diffs = update.content.filter((content) => content.type === "diff");
			this.diffs.set(id, diffs);
			card.changes = diffs.map((diff) => diff.path);
			card.parts = update.content.flatMap((content) => (content.type === "content" ? partOf(content.content) : []));
		}
		this.#command(card, update._meta ?? {});
		this.#cards.set(id, card);
		this.put(card);
		return card;
	}

	#command(card: Card, { terminal_output: printed, terminal_exit: exit, background }: Extras): void {
		if (printed) {
			const output = print(this.outputs.get(card.id) ?? "", printed.data);
			this.outputs.set(card.id, output);
			card.output = output.slice(-outputLimit);
			card.clipped = output.length > outputLimit;
		}
		if (background) card.background = background.running ? "running" : "ended";
		card.exit = background?.exit_code ?? exit?.exit_code ?? card.exit;
	}

	#chunk(type: Message["type"], chunk: acp.ContentChunk): void {
		const extras: Extras = chunk._meta ?? {};
		const [last, id] = [this.items.at(-1), chunk.messageId ?? undefined];
		if (extras.changed) {
			this.put({ type: "changed", turn: this.#turns.at(-1) ?? 0, ...extras.changed });
			return;
		}
		const message: Message = last?.type === type && last.id === id ? last : { type, id, parts: [], ...this.#begin(type, extras) };
		const [part, end] = [partOf(chunk.content), message.parts.at(-1)];
		if (part.type === "text" && end?.type === "text") end.text += part.text;
		else message.parts.push(part);
		this.put(message);
	}

	/** Finds the turn of a new message, which a prompt begins. */
	#begin(type: Message["type"], { turn }: Extras): OfTurn & Pick<Message, "prompt"> {
		if (turn?.prompt) this.#turns.push(turn.id);
		if (type === "user") return { turn: turn?.id, prompt: turn?.prompt };
		const last = this.items.at(-1);
		const answersCommand = last?.type === "user" && last.turn === undefined;
		return answersCommand ? {} : { turn: this.#turns.at(-1) };
	}
}

function partOf(block: acp.ContentBlock): Part {
	switch (block.type) {
		case "text":
			return { type: "text", text: block.text };
		case "image":
			return { type: "image", url: `data:${block.mimeType};base64,${block.data}` };
		case "resource_link":
			return { type: "mention", uri: block.uri };
		case "resource":
			return { type: "mention", uri: block.resource.uri };
		default:
			return { type: "text", text: `[${block.type}]` };
	}
}

/** Adds to a command's output. A carriage return starts its line again, as progress bars expect. */
function print(output: string, more: string): string {
	const lastLine = output.lastIndexOf("\n") + 1;
	const lines = (output.slice(lastLine) + stripVTControlCharacters(more)).split(/\r?\n/);
	return output.slice(0, lastLine) + lines.map((line) => line.slice(line.slice(0, -1).lastIndexOf("\r") + 1)).join("\n");
}
