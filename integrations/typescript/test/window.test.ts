import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import type { ModelMessage } from 'ai';
import { LimitExceeded } from 'reticent';
import { slidingWindow, type WindowMessage } from 'reticent/window';

const question: ModelMessage = { role: 'user', content: 'Weather?' };
const ids = { toolCallId: 'c1', toolName: 'weather' };
const callPart = { type: 'tool-call', ...ids, input: {} } as const;
const call: ModelMessage = { role: 'assistant', content: [callPart] };
const result: ModelMessage = { role: 'tool', content: [{ type: 'tool-result', ...ids, output: { type: 'text', value: 'Rain. '.repeat(99) } }] };

test('it keeps what the Python library keeps', () => {
  const cases = JSON.parse(readFileSync('windows.json', 'utf8')) as [WindowMessage[], number, WindowMessage[]][];
  assert.ok(cases.length > 100);
  for (const [messages, maxTokens, kept] of cases) assert.deepEqual(slidingWindow(messages, { maxTokens }), kept);
});

test('a tool call and its result stay or go together', () => {
  const openai = [question, { role: 'assistant', tool_calls: [{ id: 'c1' }] }, { role: 'tool', tool_call_id: 'c1', content: 'Rain. '.repeat(99) }];
  for (const messages of [[question, call, result], openai] as WindowMessage[][]) {
    assert.deepEqual(slidingWindow(messages), messages);
    assert.deepEqual(slidingWindow(messages, { maxTokens: 100 }), [question]);
    assert.deepEqual(slidingWindow(messages.toSpliced(1, 1)), [question]);
    assert.deepEqual(slidingWindow(messages.toSpliced(2, 1)), [question]);
  }
});

test('a call that has just been approved stays', () => {
  const messages: ModelMessage[] = [
    question,
    { role: 'assistant', content: [callPart, { type: 'tool-approval-request', approvalId: 'a1', toolCallId: 'c1' }] },
    { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'a1', approved: true }] },
  ];
  assert.deepEqual(slidingWindow(messages), messages);
  assert.deepEqual(slidingWindow([...messages, result, question]), [...messages, result, question]);
});

test("a file's bytes are not counted as text", () => {
  const messages: ModelMessage[] = [{ role: 'user', content: [{ type: 'file', mediaType: 'image/png', data: new Uint8Array(100_000) }] }];
  assert.equal(slidingWindow(messages).length, 1);
});

test('system messages that do not fit are an error', () => {
  assert.throws(() => slidingWindow([{ role: 'system', content: 'Be brief.' }], { maxTokens: 9, countTokens: (text) => text.length }), LimitExceeded);
});
