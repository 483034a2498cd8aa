// This only has to compile. `stock-types.ts` is what openapi-typescript makes of the document, with no options.
import type { paths } from './stock-types.ts';

type Body<Path extends keyof paths> = paths[Path] extends { post: { requestBody: { content: { 'application/json': infer Fields } } } } ? Fields : never;

export const recall: Body<'/v1/recall'> = { user: 'ana', query: 'coffee' };
export const context: Body<'/v1/context'> = { user: 'ana', query: 'coffee' };
export const ask: Body<'/v1/ask'> = { user: 'ana', prompt: 'Coffee?' };
export const messages: Body<'/v1/messages'> = { user: 'ana', messages: [{ content: 'Hi' }] };
