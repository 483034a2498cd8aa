'use strict';
// An AI Agent's memory, in the shape that @n8n/ai-node-sdk asks for.

const { randomUUID } = require('node:crypto');
const { compact, forPrompt, quoted } = require('./memories');
const { TIMEOUT_MS, request } = require('./request');

const PAGE = 200;
const MIXED =
  'The items belong to different conversations, and the agent does not say which one it is answering, ' +
  'so it gets no history. Put Loop Over Items before the agent.';

const said = (role, text) => ({ role, content: [{ type: 'text', text }] });
const words = ({ content }) => content.filter(({ type }) => type === 'text').map(({ text }) => text).join('\n');
const isSpeech = (role) => role === 'user' || role === 'assistant';

/** The place of these turns, if they have just one. */
function onlyPlace(turns) {
  return new Set(turns.map(({ place }) => JSON.stringify(place))).size === 1 ? turns[0].place : undefined;
}

class Conversation {
  /** `readTurns` gives each item's `place` (scope and session) and `message`. `fail` is told of each failure. */
  constructor(context, { readTurns, window, recall, fail }) {
    Object.assign(this, { context, readTurns, window, recall, fail });
    this.sources = new Set();
    this.chatHistory = {
      getMessages: () => this.orNothing(async () => this.shown(await this.latest(this.window))),
      addMessage: (message) => this.orNothing(() => this.store([message])),
      addMessages: (messages) => this.orNothing(() => this.store(messages)),
      clear: () => this.clear(),
    };
  }

  async loadMessages() {
    const [history, hits] = await Promise.all([
      this.orNothing(() => this.latest(this.window)),
      this.orNothing(() => this.recalled()),
    ]);
    const inWindow = new Set(history.map(({ id }) => id));
    const memories = hits.map(compact).filter(({ id }) => !inWindow.has(id)).slice(0, this.recall);
    for (const { id } of memories) this.sources.add(id);
    // Some providers take a system message only in first place, which is the agent's.
    return [...(memories.length ? [said('user', forPrompt(memories))] : []), ...this.shown(history)];
  }

  async saveTurn(input, output) {
    await this.chatHistory.addMessages([said('user', input), said('assistant', output)]);
  }

  async clear() {
    this.sources.clear();
    await this.orNothing(async () => {
      for (let page; (page = await this.latest(PAGE)).length; ) {
        const { session, ...qs } = this.place();
        for (const { id } of page) {
          await request(this.context, { method: 'DELETE', path: `/v1/memories/${id}`, qs, timeout: TIMEOUT_MS.write });
        }
      }
    });
  }

  async orNothing(action) {
    try {
      return await action();
    } catch (error) {
      this.fail(error);
      return [];
    }
  }

  /** n8n makes one memory for all of an agent's items, so a turn finds its own by what the user said. */
  place(message) {
    const turns = this.readTurns();
    const place = onlyPlace(turns) ?? (message && onlyPlace(turns.filter((turn) => turn.message === message)));
    if (place) return place;
    throw new Error(message ? `This turn was not stored: Message matches no single item. ${MIXED}` : MIXED);
  }

  async latest(limit) {
    const qs = { ...this.place(), limit };
    return (await request(this.context, { method: 'GET', path: '/v1/messages', qs, timeout: TIMEOUT_MS.read })).items;
  }

  async recalled() {
    const { session, ...scope } = this.place();
    const query = [...new Set(this.readTurns().map(({ message }) => message))].join('\n').trim();
    if (!this.recall || !query) return [];
    // The window's own messages may be among the best, and are left out afterwards.
    const body = { ...scope, query, limit: Math.min(PAGE, this.recall + this.window), min_score: 0.5 };
    return (await request(this.context, { path: '/v1/recall', body, timeout: TIMEOUT_MS.read })).hits;
  }

  /** The answer may repeat these, so they are all its sources. */
  shown(history) {
    const spoken = history.filter(({ role, text }) => isSpeech(role) && text);
    for (const { id } of spoken) this.sources.add(id);
    return spoken.map(({ role, text, chat, speaker }) =>
      said(role, chat && speaker && role === 'user' ? `${quoted(speaker)}: ${quoted(text)}` : text),
    );
  }

  /** Tool calls and results are left out: a copy of a recalled memory would outlive its forgetting. */
  async store(given) {
    const spoken = given.filter(
      (message) =>
        isSpeech(message.role) && words(message).trim() && !message.content.some(({ type }) => type === 'tool-call'),
    );
    if (!spoken.length) return;
    const question = spoken.find(({ role }) => role === 'user');
    const messages = spoken.map((message) => ({
      role: message.role,
      content: words(message),
      ref: randomUUID(),
      derived_from: message.role === 'assistant' ? [...this.sources] : undefined,
    }));
    const body = { ...this.place(question && words(question)), messages };
    await request(this.context, { path: '/v1/messages', body, isWrite: true, timeout: TIMEOUT_MS.write });
  }
}

module.exports = { Conversation };
