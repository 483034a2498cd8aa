// One use of each part of the package, for the runtimes other than Node.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { streamText, wrapLanguageModel } from 'ai';
import { NotFound, Reticent } from 'reticent';
import { memory } from 'reticent/ai';
import { slidingWindow } from 'reticent/window';

export default {
  /** workerd calls this with its bindings. */
  async test(_: unknown, env: Record<string, string>) {
    const scope = new Reticent({ url: env.RETICENT_URL, key: env.RETICENT_KEY }).scope({ user: crypto.randomUUID() });
    await scope.ingest({ file: new File(['The boiler is serviced in March'], 'boiler.txt') });
    const provider = createOpenAICompatible({ name: 'mine', baseURL: env.LLM_URL });
    const model = wrapLanguageModel({ model: provider('my-model'), middleware: memory(scope, { timeoutMs: 120_000 }) });
    const text = await streamText({ model, messages: slidingWindow([{ role: 'user', content: 'When is the boiler serviced?' }]) }).text;
    const pieces = [];
    for await (const piece of await scope.askStream({ prompt: 'And then?' })) pieces.push(piece);
    const isTyped = await scope.getMemory({ id: crypto.randomUUID() }).catch((error) => error instanceof NotFound);
    console.log(JSON.stringify([text, pieces, isTyped, (await scope.listMessages()).items.length]));
  },
};
