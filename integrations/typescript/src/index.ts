export { Reticent } from './client.js';
export {
  Conflict,
  Forbidden,
  InvalidInput,
  LimitExceeded,
  NotFound,
  ReticentError,
  Unauthenticated,
  Unavailable,
} from './errors.js';
export type * from './generated/types.js';
export type { AnswerStream } from './streams.js';
export type { CallOptions, ClientOptions } from './transport.js';
