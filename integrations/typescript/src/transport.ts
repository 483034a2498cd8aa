// Sends a call over HTTP, with retries, and turns a refusal into an error.
import { errorFrom, InvalidInput, ReticentError, Unauthenticated, Unavailable, unexpectedAnswer } from './errors.js';

export interface RetryOptions {
  /** Further attempts after a network failure, a 429 or a 502 to 504. Default: 2. */
  maxRetries?: number;
  /** The limit for a call with all its attempts, or for a stream to begin. Default: 600,000. */
  timeoutMs?: number;
}

export interface ClientOptions extends RetryOptions {
  /** The server's address, such as http://127.0.0.1:8470. */
  url: string | undefined;
  /** An API key or a token. */
  key: string | undefined;
  fetch?: typeof fetch;
}

export interface CallOptions extends RetryOptions {
  signal?: AbortSignal;
  /** Give your own, if your program may itself repeat the call. By default each call has a random one. */
  idempotencyKey?: string;
}

export interface Route {
  method: string;
  path: string;
  body?: 'json' | 'form';
  /** The fields that go in the query string, if the route also has a body. */
  query?: string[];
  /** Whether it takes the scope's fields. */
  isScoped?: boolean;
}

const RETRIED_STATUSES = [429, 502, 503, 504];
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Transport {
  readonly #url: string;
  readonly #key: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#url = serverUrl(options.url);
    this.#key = options.key?.trim() ?? '';
    this.#options = options;
    if (!/^[\x21-\x7e]+$/.test(this.#key)) {
      throw new Unauthenticated('Give an API key or a token. Make a key with: reticent keys create NAME');
    }
  }

  /** Return the answer's JSON, or undefined if it has no body. */
  json(route: Route, input: object, options?: CallOptions): Promise<unknown> {
    return this.#send(route, input, options, async (response) => {
      if (response.status === 204) return undefined;
      const body = parseJson(await response.text());
      if (body === undefined) throw unexpectedAnswer({ status: response.status });
      return body;
    });
  }

  /** Return the body of a stream of server-sent events, once it has begun. */
  stream(route: Route, input: object, options?: CallOptions): Promise<ReadableStream<BufferSource>> {
    return this.#send(route, input, options, async ({ body, headers, status }) => {
      if (body && headers.get('Content-Type')?.startsWith('text/event-stream')) return body;
      await body?.cancel();
      throw unexpectedAnswer({ status });
    });
  }

  async #send<T>(route: Route, input: object, options: CallOptions = {}, read: (response: Response) => Promise<T>) {
    const maxRetries = options.maxRetries ?? this.#options.maxRetries ?? 2;
    const timeoutMs = options.timeoutMs ?? this.#options.timeoutMs ?? 600_000;
    const { target, body } = encode(route, input);
    const headers = new Headers({ Authorization: `Bearer ${this.#key}` });
    if (route.body === 'json') headers.set('Content-Type', 'application/json');
    // Every attempt has the same key, so the server applies a write at most once.
    if (route.method !== 'GET') headers.set('Idempotency-Key', options.idempotencyKey ?? crypto.randomUUID());

    const [expiry, deadline] = [new AbortController(), Date.now() + timeoutMs];
    const timer = setTimeout(() => expiry.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
    const signal = options.signal ? AbortSignal.any([options.signal, expiry.signal]) : expiry.signal;
    const send = this.#options.fetch ?? fetch;
    try {
      for (let attempt = 0; ; attempt++) {
        try {
          const response = await send(this.#url + target, { method: route.method, headers, body, signal, redirect: 'manual' });
          if (!response.ok) throw await refusal(response);
          return await read(response);
        } catch (cause) {
          options.signal?.throwIfAborted();
          const error = cause instanceof ReticentError ? cause : this.#noAnswer(cause, expiry.signal.aborted && timeoutMs);
          const wait = 1000 * (error.retryAfter ?? 0) || FIRST_WAIT_MS * 2 ** attempt * (0.5 + Math.random() / 2);
          const isTransient = error.status === undefined || RETRIED_STATUSES.includes(error.status);
          // The next attempt needs some of the time that is left.
          const hasTime = wait <= Math.min(LONGEST_WAIT_MS, (deadline - Date.now()) / 2);
          if (!(isTransient && hasTime && attempt < maxRetries)) throw error;
          await sleep(wait, options.signal);
        }
      }
    } finally {
      clearTimeout(timer);
    }
  }

  #noAnswer(cause: unknown, expiredMs: number | false): Unavailable {
    const problem = expiredMs === false ? '. Check the URL, and that `reticent serve` runs' : ` within ${expiredMs} ms`;
    return new Unavailable(`Reticent at ${this.#url} did not answer${problem}. The call may have taken effect.`, { cause });
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Wait, and throw the signal's reason as soon as it aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal?.addEventListener('abort', finish);
  });
  signal?.throwIfAborted();
}

async function refusal(response: Response): Promise<ReticentError> {
  return errorFrom(parseJson(await response.text()), {
    status: response.status,
    retryAfter: Number(response.headers.get('Retry-After')) || undefined,
    requestId: response.headers.get('X-Request-ID') ?? undefined,
  });
}

function serverUrl(url = ''): string {
  if (!(/^https?:\/\/[^@?#]+$/.test(url) && URL.canParse(url))) {
    // It is not shown, since it may be the key, or hold a password.
    throw new InvalidInput("url must be a server's address, such as http://127.0.0.1:8470, with no password or query.");
  }
  return url.replace(/\/+$/, '').replace(/\/v1$/, '');
}

function encode(route: Route, input: object): { target: string; body?: string | FormData } {
  const fields = new Map<string, unknown>(Object.entries(input));
  const take = (name: string) => {
    const value = fields.get(name);
    fields.delete(name);
    return value;
  };
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => pathSegment(name, take(name)));
  const query = new URLSearchParams();
  for (const name of route.body ? (route.query ?? []) : [...fields.keys()]) {
    for (const text of asTexts(take(name))) query.append(name, text);
  }
  const target = query.size ? `${path}?${query.toString()}` : path;
  if (route.body !== 'form') return { target, body: route.body && JSON.stringify(Object.fromEntries(fields)) };
  const body = new FormData();
  for (const [name, value] of fields) {
    for (const part of value instanceof Blob ? [value] : asTexts(value)) body.append(name, part);
  }
  return { target, body };
}

function pathSegment(name: string, value: unknown): string {
  // A URL resolves dots, however they are encoded, so the call would reach another route.
  if (typeof value !== 'string' || ['', '.', '..'].includes(value)) {
    throw new InvalidInput(`${name} must be text, and cannot be empty, "." or "..".`);
  }
  return encodeURIComponent(value);
}

/** In a query string or a form, a list repeats its name, an empty list has no value, and an object is JSON. */
function asTexts(value: unknown): string[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.length ? value.map(String) : [''];
  if (value instanceof Date) return [value.toISOString()];
  return [typeof value === 'string' ? value : JSON.stringify(value)];
}
