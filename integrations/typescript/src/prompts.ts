// Converts between the AI SDK's prompts and the chat messages that Reticent takes.
import type { LanguageModelMiddleware } from 'ai';

export type Params = Parameters<NonNullable<LanguageModelMiddleware['transformParams']>>[0]['params'];
export type Prompt = Params['prompt'];
type Message = Prompt[number];

const FORGOTTEN = '[forgotten]';

/** A message's words, and its place in the prompt. */
export interface Spoken {
  index: number;
  role: 'system' | 'user' | 'assistant';
  content: string;
}

/**
 * Return what was said, up to the user's last message. Each step of a tool loop therefore sends the same turn.
 * Tool calls and results are left out: a copy of a recalled memory would outlive its forgetting.
 */
export function spokenIn(prompt: Prompt): Spoken[] {
  const end = prompt.findLastIndex(({ role }) => role === 'user') + 1;
  return prompt.slice(0, end).flatMap((message, index) => {
    const content = textOf(message);
    return message.role !== 'tool' && content.trim() ? [{ index, role: message.role, content }] : [];
  });
}

/** Return the prompt with the texts that Reticent made of `sent`. It may have put a system message before them. */
export function withTexts(prompt: Prompt, sent: Spoken[], texts: string[]): Prompt {
  const added = texts.length - sent.length;
  const changed = new Map(sent.map(({ index }, place) => [index, texts[added + place]]));
  return [
    ...texts.slice(0, added).map((content) => ({ role: 'system' as const, content })),
    ...prompt.map((message, index) => withText(message, changed.get(index))),
  ];
}

/** Empty the earlier tool calls and results that hold a forgotten word, or whose turn has lost something. */
export function withoutForgottenToolUse(prompt: Prompt, sent: Spoken[], texts: string[], words: string[]): Prompt {
  let count = 0;
  const turns = prompt.map(({ role }) => (role === 'user' ? ++count : count));
  const changed = sent.filter(({ role, content }, place) => {
    const text = texts[texts.length - sent.length + place];
    return role !== 'system' && text !== content && text?.includes(FORGOTTEN);
  });
  const changedTurns = new Set(changed.map(({ index }) => turns[index]));
  return prompt.map((message, index) => {
    if (message.role === 'system' || message.role === 'user' || turns[index] === count) return message;
    const isTainted = (value: unknown) =>
      changedTurns.has(turns[index]) || words.some((word) => JSON.stringify(value ?? '').toLowerCase().includes(word));
    const content = message.content.map((part) => {
      if (part.type === 'tool-call' && isTainted(part.input)) return { ...part, input: {} };
      if (part.type === 'tool-result' && isTainted('value' in part.output && part.output.value)) {
        return { ...part, output: { type: 'text', value: FORGOTTEN } };
      }
      return part;
    });
    return { ...message, content } as Message;
  });
}

export function withInstruction(prompt: Prompt, instruction: string): Prompt {
  const [first, ...rest] = prompt;
  if (first?.role !== 'system') return [{ role: 'system', content: instruction }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${instruction}` }, ...rest];
}

function textOf({ role, content }: Message): string {
  if (role === 'system') return content;
  const lines = content.map((part) => {
    if (part.type === 'file' && role === 'user') {
      // A file's name may be anyone's words, so it must not read as a sentence of the user's.
      return `[file: ${part.filename?.replace(/[^\p{L}\p{N}.-]+/gu, '_') ?? part.mediaType}]`;
    }
    return part.type === 'text' ? part.text : '';
  });
  return lines.filter(Boolean).join('\n');
}

function withText(message: Message, text: string | undefined): Message {
  const original = textOf(message);
  if (text === undefined || text === original || message.role === 'tool') return message;
  if (message.role === 'system') return { ...message, content: text };
  if (text.endsWith(`\n${original}`)) {
    const memory = { type: 'text', text: text.slice(0, -original.length) };
    return { ...message, content: [memory, ...message.content] } as Message;
  }
  if (text === FORGOTTEN && message.role === 'user') return { ...message, content: [{ type: 'text', text }] };
  // Reasoning may repeat what was forgotten. But providers need it back beside a tool call.
  const hasCalls = message.content.some(({ type }) => type === 'tool-call');
  const kept = message.content.filter(({ type }) => type !== 'text' && (hasCalls || type !== 'reasoning'));
  const place = kept.findLastIndex(({ type }) => type === 'reasoning') + 1;
  return { ...message, content: [...kept.slice(0, place), { type: 'text', text }, ...kept.slice(place)] } as Message;
}
