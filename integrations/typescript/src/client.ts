import { InvalidInput } from './errors.js';
import { Methods } from './generated/methods.js';
import type { AskInput, Event, FollowInput, ScopeFields } from './generated/types.js';
import { AnswerStream, followChanges } from './streams.js';
import { type CallOptions, type ClientOptions, type Route, Transport } from './transport.js';

const ASK: Route = { method: 'POST', path: '/v1/ask', body: 'json', isScoped: true };
const FOLLOW: Route = { method: 'GET', path: '/v1/changes/stream', isScoped: true };

/** A client of a Reticent server. Each method is a route of the HTTP API, and takes that route's fields. */
export class Reticent extends Methods {
  readonly #options: ClientOptions;
  readonly #transport: Transport;
  #scope: ScopeFields = {};

  constructor(options: ClientOptions) {
    super();
    this.#options = { ...options };
    this.#transport = new Transport(this.#options);
  }

  /** Return a client that adds these fields to each call that takes a scope. A call cannot change them. */
  scope(fields: ScopeFields): Reticent {
    const scoped = new Reticent(this.#options);
    scoped.#scope = this.#withScope(fields);
    return scoped;
  }

  /** Like `ask`, with the answer's text as the model writes it. */
  async askStream(input: AskInput & ScopeFields, options?: CallOptions): Promise<AnswerStream> {
    const body = await this.#transport.stream(ASK, this.#withScope({ ...input, stream: true }), options);
    return new AnswerStream(body, options?.signal);
  }

  /** Follow the scope's changes from now, from `since` or after `cursor`. It reconnects by itself. */
  async follow(input: FollowInput & ScopeFields = {}, options?: CallOptions): Promise<AsyncGenerator<Event, void>> {
    const open = (cursor = input.cursor) => this.#transport.stream(FOLLOW, this.#withScope({ ...input, cursor }), options);
    return followChanges(await open(), open, options?.signal);
  }

  protected async call<Result>(route: Route, input: object, options?: CallOptions): Promise<Result> {
    return (await this.#transport.json(route, route.isScoped ? this.#withScope(input) : input, options)) as Result;
  }

  #withScope(input: object): object {
    const fields: Record<string, unknown> = { ...input };
    for (const [name, value] of Object.entries(this.#scope)) {
      if (value === undefined || value === null) continue;
      if ((fields[name] ??= value) !== value) {
        throw new InvalidInput(`The scope has another ${name}. Leave the field out, or make a new scope.`);
      }
    }
    return fields;
  }
}
