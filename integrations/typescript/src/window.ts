// A sliding window over chat messages, within a token limit. It follows the Python library's `window`.
import { countTokens as countO200k } from 'gpt-tokenizer/encoding/o200k_base';
import { InvalidInput, LimitExceeded } from './errors.js';

/** A message as OpenAI's chat API or the AI SDK takes it. */
export interface WindowMessage {
  role: string;
  content?: unknown;
  tool_calls?: readonly { id: string }[] | null;
  tool_call_id?: string | null;
}

export interface WindowOptions {
  /** Default: 4,000. */
  maxTokens?: number;
  /** By default, tokens are counted as OpenAI's o200k_base encoding counts them. */
  countTokens?: (text: string) => number;
}

interface Part {
  type?: string;
  toolCallId?: string;
  approvalId?: string;
  providerExecuted?: boolean;
}

const SYSTEM_ROLES = ['system', 'developer'];
// What chat formats put around a message: its role, and marks for its start and its end.
const MESSAGE_TOKENS = 6;
// A model is not sent a file's bytes as text, and its real cost depends on the provider.
const FILE_TOKENS = 1000;
const FILE_TYPES = ['file', 'image', 'image_url', 'input_audio'];

const countAsText = (text: string) => countO200k(text, { disallowedSpecial: new Set() });
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const partsOf = ({ content }: WindowMessage) => (Array.isArray(content) ? (content as Part[]) : []);

/**
 * Return the messages that fit, in their order.
 *
 * The oldest of the assistant's go first, and then the oldest of the user's. A tool call and its results stay or go
 * together, and one without the other is left out. System messages always stay.
 */
export function slidingWindow<M extends WindowMessage>(messages: readonly M[], options: WindowOptions = {}): M[] {
  const { maxTokens = 4000, countTokens = countAsText } = options;
  if (!(maxTokens >= 1)) throw new InvalidInput('maxTokens must be 1 or more.');
  const wrong = messages.findIndex((message) => typeof message?.role !== 'string');
  if (wrong >= 0) throw new InvalidInput(`messages[${wrong}] must be an object with a role.`);

  const sizes = messages.map((message) => sizeOf(message, countTokens));
  const total = (indexes: number[]) => sum(indexes.map((index) => sizes[index] ?? 0));
  const system = messages.flatMap(({ role }, index) => (SYSTEM_ROLES.includes(role) ? [index] : []));
  const budget = maxTokens - total(system);
  if (budget < 0) throw new LimitExceeded(`The system messages alone have ${total(system)} tokens. Raise maxTokens.`);

  const units = droppingOrder(messages).filter((unit) => total(unit) <= budget);
  let excess = total(units.flat()) - budget;
  const kept = new Set(system);
  for (const unit of units) {
    if (excess <= 0) unit.forEach((index) => kept.add(index));
    excess -= total(unit);
  }
  return messages.filter((_, index) => kept.has(index));
}

function sizeOf(message: WindowMessage, count: (text: string) => number): number {
  const size = (value: unknown): number => {
    if (value === null || value === undefined) return 0;
    if (Array.isArray(value)) return sum(value.map(size));
    if (FILE_TYPES.includes((value as Part).type ?? '')) return FILE_TOKENS;
    return count(typeof value === 'string' ? value : JSON.stringify(value));
  };
  return MESSAGE_TOKENS + size(Object.values({ ...message, role: undefined }));
}

/** Group the indexes of messages that stay or go together, in the order in which the groups are dropped. */
function droppingOrder(messages: readonly WindowMessage[]): number[][] {
  const assistants: number[][] = [];
  const others: number[][] = [];
  const awaited = new Map<string | undefined, number[]>();
  const incomplete = new Set<number[] | undefined>();
  messages.forEach((message, index) => {
    const parts = partsOf(message);
    if (message.role === 'tool') {
      const ids = message.tool_call_id ? [message.tool_call_id] : parts.map((part) => part.toolCallId ?? part.approvalId);
      awaited.get(ids[0])?.push(index);
      for (const id of ids) awaited.delete(id);
    } else if (!SYSTEM_ROLES.includes(message.role)) {
      const unit = [index];
      (message.role === 'assistant' ? assistants : others).push(unit);
      for (const id of [...(message.tool_calls ?? []).map((call) => call.id), ...awaitedBy(parts)]) {
        incomplete.add(awaited.get(id));
        awaited.set(id, unit);
      }
    }
  });
  // The AI SDK runs a call when its approval is the last message, so that call is not abandoned.
  const isApproved = (unit: number[]) =>
    unit.at(-1) === messages.length - 1 && messages.slice(-1).flatMap(partsOf).some(({ type }) => type === 'tool-approval-response');
  for (const unit of awaited.values()) if (!isApproved(unit)) incomplete.add(unit);
  return [...assistants, ...others].filter((unit) => !incomplete.has(unit));
}

/** Return the ids of the results and approvals that later messages must give. */
function awaitedBy(parts: Part[]): (string | undefined)[] {
  return parts.flatMap((part) => {
    if (part.type === 'tool-approval-request') return [part.approvalId];
    return part.type === 'tool-call' && !part.providerExecuted ? [part.toolCallId] : [];
  });
}
