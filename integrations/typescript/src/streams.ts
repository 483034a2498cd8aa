// The streams of answers and of changes.
import { errorFrom, Unavailable } from './errors.js';
import type { Answer, Event } from './generated/types.js';
import { parseJson, sleep } from './transport.js';

type Body = ReadableStream<BufferSource>;

const FRESH_MS = 500;

/** Yield each server-sent event. A broken connection ends the events, and the caller knows what is missing. */
async function* readEvents(body: Body, signal?: AbortSignal) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = ''; ; ) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      signal?.throwIfAborted();
      if (value === undefined) return;
      const blocks = (rest + value).split('\n\n');
      rest = blocks.pop() ?? '';
      for (const block of blocks) {
        const lines = block.split('\n');
        const field = (name: string) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
        const event = { name: field('event'), id: field('id'), data: parseJson(field('data') ?? '') };
        if (event.name === 'error') throw errorFrom(event.data);
        yield event;
      }
    }
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

/** An answer's text, piece by piece. Leaving the loop early stops the model. */
export class AnswerStream implements AsyncIterable<string> {
  /** The whole answer, once the stream has ended. */
  answer: Answer | undefined;
  readonly #events: ReturnType<typeof readEvents>;

  constructor(body: Body, signal?: AbortSignal) {
    this.#events = readEvents(body, signal);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string, void> {
    for await (const { name, data } of this.#events) {
      if (name === 'answer') this.answer = data as Answer;
      else if (!name && data) yield (data as { text: string }).text;
    }
    if (!this.answer) throw new Unavailable('The answer broke off before its end. Ask again.');
  }
}

/** Yield changes without end. After a connection ends, `reopen` continues from the last cursor. */
export async function* followChanges(
  body: Body,
  reopen: (cursor?: string) => Promise<Body>,
  signal?: AbortSignal,
): AsyncGenerator<Event, void> {
  for (let cursor: string | undefined; ; body = await reopen(cursor)) {
    let awayMs = 0;
    for await (const { id, data } of readEvents(body, signal)) {
      cursor = id ?? cursor;
      if (!data) continue;
      const leftAt = Date.now();
      yield data as Event;
      // The room may have changed while the caller was busy. If so, reconnect to check access again.
      if ((awayMs += Date.now() - leftAt) > FRESH_MS) break;
    }
    if (awayMs <= FRESH_MS) await sleep(FRESH_MS, signal);
  }
}
