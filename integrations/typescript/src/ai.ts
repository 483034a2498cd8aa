// Middleware that gives a model of Vercel's AI SDK a memory.
import type { JSONValue, LanguageModelMiddleware } from 'ai';
import type { Reticent } from './client.js';
import { ReticentError, Unavailable } from './errors.js';
import type { PreparedTurn, PrepareTurnInput, ScopeFields } from './generated/types.js';
import { type Params, spokenIn, withInstruction, withoutForgottenToolUse, withTexts } from './prompts.js';
import type { CallOptions } from './transport.js';

export interface MemoryOptions extends ScopeFields, Omit<PrepareTurnInput, 'messages'> {
  /** How long the turn waits for Reticent, before the model's call and again after it. Default: 10,000. */
  timeoutMs?: number;
  /** Gets each failure of memory. By default it is logged. Throw here to fail the turn. */
  onError?: (error: ReticentError) => void;
}

/** What a result has as `providerMetadata.reticent`. */
export interface MemoryReport extends Pick<PreparedTurn, 'requests' | 'degraded' | 'skipped'> {
  /** The stored answer's id. */
  id: string | null;
  error: string | null;
}

type Result = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['wrapGenerate']>>>;
type Stream = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['wrapStream']>>>['stream'];
type StreamPart = Stream extends ReadableStream<infer Part> ? Part : never;

const WITHOUT_MEMORY =
  'Your long-term memory is unavailable for this message. If you are asked to remember, forget or keep something ' +
  'private, say that you cannot do so now, and that the person should ask again later.';

/** Use it as `wrapLanguageModel({ model, middleware: memory(reticent, { user }) })`. */
export function memory(reticent: Reticent, options: MemoryOptions = {}): LanguageModelMiddleware {
  return {
    async wrapGenerate({ model, params }) {
      const turn = new Turn(reticent, options, params.abortSignal);
      const result = await model.doGenerate(await turn.prepare(params));
      for (const part of result.content) turn.collect(part);
      return turn.finish(result);
    },

    async wrapStream({ model, params }) {
      const turn = new Turn(reticent, options, params.abortSignal);
      const result = await model.doStream(await turn.prepare(params));
      const storing = new TransformStream<StreamPart, StreamPart>({
        async transform(part, controller) {
          turn.collect(part);
          // Storing comes before the last part, since a serverless function may be frozen once its response ends.
          controller.enqueue(part.type === 'finish' ? await turn.finish(part) : part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(storing) };
    },
  };
}

/** One call of the model. */
class Turn {
  readonly #scope: Reticent;
  readonly #fields: Omit<PrepareTurnInput, 'messages'>;
  readonly #call: CallOptions;
  readonly #onError: (error: ReticentError) => void;
  readonly #report: MemoryReport = { id: null, error: null, requests: [], degraded: false, skipped: null };
  #reply: PreparedTurn['reply'] = null;
  readonly #texts: string[] = [];

  constructor(reticent: Reticent, options: MemoryOptions, signal?: AbortSignal) {
    const { session, store, preset, template, timeoutMs = 10_000, onError = logFailure, ...scope } = options;
    this.#scope = reticent.scope(scope);
    this.#fields = { session, store, preset, template };
    this.#call = { signal, timeoutMs, maxRetries: 1 };
    this.#onError = onError;
  }

  async prepare(params: Params): Promise<Params> {
    const sent = spokenIn(params.prompt);
    if (!sent.length) return params;
    const messages = sent.map(({ role, content }) => ({ role, content }));
    const prepared = await this.#attempt(this.#scope.prepareTurn({ ...this.#fields, messages }, this.#call));
    if (!prepared) return { ...params, prompt: withInstruction(params.prompt, WITHOUT_MEMORY) };
    const { requests, degraded, skipped, reply } = prepared;
    Object.assign(this.#report, { requests, degraded, skipped });
    this.#reply = reply;
    if (degraded === 'stale' || degraded === 'instructions') {
      this.#fail(new Unavailable("Reticent's database is down, so this turn has little or no memory and is not stored."));
    }
    const texts = prepared.messages.map(({ content }) => content as string);
    const prompt = withoutForgottenToolUse(params.prompt, sent, texts, prepared.forgotten_words);
    return { ...params, prompt: withTexts(prompt, sent, texts) };
  }

  collect(part: StreamPart | Result['content'][number]): void {
    if (part.type === 'text') this.#texts.push(part.text);
    else if (part.type === 'text-start') this.#texts.push('');
    else if (part.type === 'text-delta') this.#texts.push((this.#texts.pop() ?? '') + part.delta);
    // Only the final answer is stored: not a step that waits for a tool, nor one that failed.
    else if (part.type === 'error' || (part.type === 'tool-call' && !part.providerExecuted)) this.#reply = null;
  }

  /** Store the answer, and add the report to the model's result. */
  async finish<End extends Pick<Result, 'finishReason' | 'providerMetadata'>>(end: End): Promise<End> {
    const content = this.#texts.filter(Boolean).join('\n');
    if (this.#reply && content.trim() && end.finishReason.unified !== 'error') {
      const stored = await this.#attempt(this.#scope.addMessages({ messages: [{ ...this.#reply, content }] }, this.#call));
      this.#report.id = stored?.items[0]?.id ?? null;
    }
    const reticent = this.#report as unknown as Record<string, JSONValue>;
    return { ...end, providerMetadata: { ...end.providerMetadata, reticent } };
  }

  async #attempt<T>(call: Promise<T>): Promise<T | undefined> {
    try {
      return await call;
    } catch (error) {
      if (!(error instanceof ReticentError)) throw error;
      this.#fail(error);
      return undefined;
    }
  }

  #fail(error: ReticentError): void {
    this.#report.error = error.message;
    this.#onError(error);
  }
}

function logFailure(error: ReticentError): void {
  console.warn(`Reticent failed, and the turn goes on. ${error.name}: ${error.message}`);
}
