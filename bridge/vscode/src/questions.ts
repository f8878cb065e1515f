// The agent's open questions. Each sits on the card of its call until it is answered or withdrawn.
import type * as acp from "@agentclientprotocol/sdk";
import type { Answer, Card, Field, Question } from "./messages.ts";
import type { Transcript } from "./transcript.ts";

export class Questions {
	readonly #open = new Map<string, { card: Card; settle(answer?: Answer): void }>();
	readonly #changed: () => void;

	constructor(changed: () => void) {
		this.#changed = changed;
	}

	/** The cards that wait for an answer, oldest first. */
	get cards(): Card[] {
		return [...this.#open.values()].map(({ card }) => card);
	}

	async permission(
		transcript: Transcript,
		request: acp.RequestPermissionRequest,
		signal: AbortSignal,
	): Promise<acp.RequestPermissionResponse> {
		const optionId = await this.#ask(transcript, transcript.card(request.toolCall), { options: request.options }, signal);
		return { outcome: typeof optionId === "string" ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
	}

	async form(transcript: Transcript, request: acp.CreateElicitationRequest, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
		const { toolCallId, requestedSchema } = request as Partial<acp.ElicitationSessionScope & acp.ElicitationFormMode>;
		const fields = Object.entries(requestedSchema?.properties ?? {}).map(([name, schema]): Field => {
			const { title, enum: choices } = schema as acp.StringPropertySchema;
			return { name, title: title ?? name, choices: choices ?? [] };
		});
		const card = transcript.card({
			toolCallId: toolCallId ?? crypto.randomUUID(),
			content: [{ type: "content", content: { type: "text", text: request.message } }],
		});
		card.asked = true;
		const content = await this.#ask(transcript, card, { fields }, signal);
		if (content === null) return { action: "decline" };
		return typeof content === "object" ? { action: "accept", content } : { action: "cancel" };
	}

	answer(id: string, answer: Answer): void {
		this.#open.get(id)?.settle(answer);
	}

	/** Picks the first option of a kind, on a given card or else on the oldest that has one. */
	choose(kind: acp.PermissionOptionKind, id?: string): void {
		for (const { card, settle } of this.#open.values()) {
			const option = card.question && "options" in card.question && card.question.options.find((option) => option.kind === kind);
			if (!option || card.id !== (id ?? card.id)) continue;
			settle(option.optionId);
			return;
		}
	}

	withdraw(): void {
		for (const { settle } of this.#open.values()) settle();
	}

	#ask(transcript: Transcript, card: Card, question: Question, signal: AbortSignal): Promise<Answer | undefined> {
		return new Promise((resolve) => {
			const show = (question?: Question): void => {
				card.question = question;
				transcript.put(card);
				this.#changed();
			};
			const withdrawn = (): void => settle();
			const settle = (answer?: Answer): void => {
				signal.removeEventListener("abort", withdrawn);
				this.#open.delete(card.id);
				show();
				resolve(answer);
			};
			this.#open.set(card.id, { card, settle });
			signal.addEventListener("abort", withdrawn);
			if (signal.aborted) settle();
			else show(question);
		});
	}
}
