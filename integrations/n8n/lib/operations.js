'use strict';
// Each operation: its fields, its time-out, what it passes on after a failure, and what it does for one item.

const { randomUUID } = require('node:crypto');
const { compact, forPrompt } = require('./memories');
const { TIMEOUT_MS } = require('./request');

const DAY_MS = 86400000;
const CHOOSING = ['types', 'tags', 'extraTags', 'where', 'filters', 'limit', 'minScore', 'policy', 'projects', 'chats', 'session'];
const PLACING = ['type', 'visibility', 'audience', 'tags', 'extraTags', 'metadata', 'source'];

const orNone = (values) => (values?.length ? values : undefined);
const orAll = (ids) => (ids?.join() === '*' ? '*' : orNone(ids));
const allTags = (...lists) => orNone([...new Set(lists.flatMap((tags) => tags ?? []))]);

function choosing({ filters = {}, tags, extraTags, types, where, limit, minScore, policy, projects, chats, session }) {
  for (const [name, value] of Object.entries({ types: orNone(types), where })) {
    if (value && name in filters) throw new Error(`More Filters has ${name}, which is also set. Give it once.`);
  }
  return {
    types: orNone(types),
    where,
    ...filters,
    tags: allTags(tags, extraTags, filters.tags),
    projects: orAll(projects),
    chats: orAll(chats),
    min_score: minScore,
    limit,
    policy,
    session,
  };
}

function placing({ type, visibility, audience, tags, extraTags, metadata, source }) {
  return { type, visibility, audience, tags: allTags(tags, extraTags), metadata, source };
}

const read = {
  name: 'Read',
  action: 'Read the memories that bear on a question',
  options: CHOOSING,
  timeout: TIMEOUT_MS.read,
  empty: { memoriesCount: 0, memories: [], memoryContext: '', sources: [] },
  async run({ call, scope, options, required }) {
    const defaults = { limit: 5, ...(options.policy === undefined && { minScore: 0.5 }) };
    const body = { ...choosing({ ...defaults, ...options }), ...scope, query: required('query'), use: true };
    const { hits, degraded } = await call({ path: '/v1/recall', body });
    const memories = hits.map(compact);
    const sources = memories.map(({ id }) => id);
    return { memoriesCount: memories.length, memories, memoryContext: forPrompt(memories), sources, degraded };
  },
};

const search = {
  name: 'Search',
  action: 'Search memories by meaning and keywords',
  options: CHOOSING,
  timeout: TIMEOUT_MS.search,
  empty: { resultsCount: 0, results: [] },
  async run({ call, scope, options, required }) {
    const body = { ...choosing(options), ...scope, query: required('query') };
    const { hits, degraded } = await call({ path: '/v1/recall', body });
    return { resultsCount: hits.length, results: hits.map(compact), degraded };
  },
};

const context = {
  name: 'Context',
  action: 'Build a prompt from memory',
  options: [...CHOOSING, 'maxTokens'],
  timeout: TIMEOUT_MS.read,
  empty: { text: '', messages: [], tokens: 0, sources: [] },
  async run({ call, scope, options, required }) {
    const body = { ...choosing(options), ...scope, query: required('query'), max_tokens: options.maxTokens };
    const { text, messages, tokens, sources, cut, degraded } = await call({ path: '/v1/context', body });
    return { text, messages, tokens, sources, cut, degraded };
  },
};

const write = {
  name: 'Write',
  action: 'Write a note to remember',
  options: [...PLACING, 'confidence', 'derivedFrom', 'expirationDays', 'key'],
  timeout: TIMEOUT_MS.write,
  empty: { stored: false, memoryId: null },
  async run({ call, scope, options, required }) {
    const { confidence, derivedFrom, expirationDays, key } = options;
    const body = {
      ...placing(options),
      ...scope,
      text: required('text'),
      confidence,
      key,
      derived_from: orNone(derivedFrom),
      expires_at: expirationDays && new Date(Date.now() + expirationDays * DAY_MS).toISOString(),
    };
    const memory = await call({ path: '/v1/memories', body, isWrite: true });
    return { stored: true, memoryId: memory.id, visibility: memory.visibility, tags: memory.tags };
  },
};

const addMessage = {
  name: 'Add Message',
  action: 'Add a message to a session',
  options: ['session', 'role', 'visibility', 'audience', 'tags', 'metadata', 'derivedFrom', 'followRequests'],
  timeout: TIMEOUT_MS.write,
  empty: write.empty,
  async run({ call, scope, options: { session, role, visibility, audience, tags, metadata, derivedFrom, followRequests }, required }) {
    // Equal messages are distinct, so only the ref keeps a retry from storing a second.
    const message = { content: required('text'), role, metadata, derived_from: orNone(derivedFrom), ref: randomUUID() };
    const body = { ...scope, session, visibility, audience, tags: orNone(tags), messages: [message], follow_requests: followRequests };
    const { items, requests } = await call({ path: '/v1/messages', body, isWrite: true });
    return { stored: true, memoryId: items[0].id, ...(requests && { requests }) };
  },
};

const ingest = {
  name: 'Ingest Document',
  action: 'Store a file as a document',
  options: [...PLACING, 'name', 'replace'],
  timeout: TIMEOUT_MS.bulk,
  empty: { stored: false, added: 0 },
  async run({ call, scope, options, file }) {
    const { tags = [], metadata, audience, ...rest } = placing(options);
    const { bytes, name } = await file();
    const form = new FormData();
    const fields = { ...rest, ...scope, name: options.name, replace: options.replace, metadata: JSON.stringify(metadata), audience: JSON.stringify(audience) };
    for (const [key, value] of Object.entries(fields)) if (value !== undefined) form.append(key, value);
    for (const tag of tags) form.append('tags', tag);
    form.append('file', new Blob([bytes]), name);
    // Encoded once, since a stream could not be sent again.
    const encoded = new Response(form);
    const headers = { 'Content-Type': encoded.headers.get('content-type') };
    const body = Buffer.from(await encoded.arrayBuffer());
    const report = await call({ path: '/v1/documents', headers, body, isWrite: true });
    const failures = Object.entries(report.failed).map((failure) => failure.join(': '));
    if (failures.length) throw new Error(failures.join(' '));
    return { stored: true, added: report.added, unchanged: report.unchanged.length > 0, warnings: report.warnings };
  },
};

const clearExpired = {
  name: 'Clear Expired',
  action: "Clear an agent's expired memories",
  options: ['maxAgeDays', 'dryRun'],
  isUnscoped: true,
  timeout: TIMEOUT_MS.bulk,
  empty: { deletedCount: 0 },
  async run({ call, options: { maxAgeDays, dryRun }, required }) {
    const body = { crewId: required('agent'), maxAgeDays, dryRun };
    return await call({ method: 'DELETE', path: '/memories/expired', body, isWrite: true });
  },
};

const listAgents = {
  name: 'List Agents',
  action: 'List the agents',
  options: [],
  isUnscoped: true,
  timeout: TIMEOUT_MS.search,
  empty: { agent: null },
  async run({ call }) {
    const { items } = await call({ method: 'GET', path: '/v1/agents' });
    return items.map(({ id, display_name: displayName, memory }) => ({ agent: id, displayName, memory }));
  },
};

module.exports = { OPERATIONS: { addMessage, clearExpired, context, ingest, listAgents, read, search, write } };
