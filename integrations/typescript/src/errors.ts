export interface ErrorDetails {
  /** The HTTP status, if an answer came. */
  status?: number;
  /** The seconds to wait, after a rate limit or an overload. */
  retryAfter?: number;
  /** The call's id in the access log. */
  requestId?: string;
  cause?: unknown;
}

/** The base of Reticent's errors. Each message names the cause and the fix. */
export class ReticentError extends Error {
  override name = 'ReticentError';
  readonly status: number | undefined;
  readonly retryAfter: number | undefined;
  readonly requestId: string | undefined;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, details);
    this.status = details.status;
    this.retryAfter = details.retryAfter;
    this.requestId = details.requestId;
  }
}

/** An argument is wrong. Nothing was stored. */
export class InvalidInput extends ReticentError {
  override name = 'InvalidInput';
}

/** The thing does not exist, or the scope may not read it. */
export class NotFound extends ReticentError {
  override name = 'NotFound';
}

/** The scope or the key may not do this. */
export class Forbidden extends ReticentError {
  override name = 'Forbidden';
}

/** There is no key, or a bad one. */
export class Unauthenticated extends Forbidden {
  override name = 'Unauthenticated';
}

/** The call disagrees with what is stored. */
export class Conflict extends ReticentError {
  override name = 'Conflict';
}

/** The input is past a limit. For a rate limit, see `retryAfter`. */
export class LimitExceeded extends ReticentError {
  override name = 'LimitExceeded';
}

/** Reticent, or something that it depends on, is down. */
export class Unavailable extends ReticentError {
  override name = 'Unavailable';
}

const KINDS = new Map(Object.entries({ InvalidInput, NotFound, Forbidden, Conflict, LimitExceeded, Unavailable }));

/** Turn a problem that the server sent into its error. */
export function errorFrom(problem: unknown, details: ErrorDetails = {}): ReticentError {
  const { error, detail } = (problem ?? {}) as { error?: unknown; detail?: unknown };
  if (typeof error !== 'string' || typeof detail !== 'string') return unexpectedAnswer(details);
  const Kind = details.status === 401 ? Unauthenticated : (KINDS.get(error) ?? ReticentError);
  return new Kind(detail, details);
}

export function unexpectedAnswer(details: ErrorDetails): Unavailable {
  const status = details.status === undefined ? '' : ` (status ${details.status})`;
  return new Unavailable(`The answer${status} is not Reticent's. Check the URL, and any proxy before the server.`, details);
}
