import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound, Reticent, Unauthenticated, Unavailable } from 'reticent';
import { newId, reticent, said, server, serving } from './support.ts';

const newScope = (client = reticent) => client.scope({ user: newId() });

test('a note is recalled by its owner alone', async () => {
  const user = newId();
  await reticent.remember({ user, text: 'I take my coffee black' });
  assert.equal((await reticent.recall({ user, query: 'coffee' })).hits[0]?.memory.text, 'I take my coffee black');
  assert.deepEqual((await newScope().recall({ query: 'coffee' })).hits, []);
});

test('a wrong field neither compiles nor passes the server', async () => {
  // @ts-expect-error The field is misspelt.
  await assert.rejects(newScope().recall({ query: 'coffee', limt: 3 }), InvalidInput);
  // @ts-expect-error The query is missing.
  await assert.rejects(newScope().recall({}), InvalidInput);
});

test('lists, objects and odd ids survive the query string and the path', async () => {
  const id = `a/b ü?#%${newId()}`;
  assert.equal((await reticent.putUser({ id })).id, id);
  const scope = reticent.scope({ user: id });
  await scope.rememberMany({ notes: [{ text: 'Low', tags: ['a', 'b'], metadata: { floor: 1 } }, { text: 'High', tags: ['a', 'b'], metadata: { floor: 3 } }] });
  const { items } = await scope.listMemories({ tags: ['a', 'b'], where: { floor: { $gte: 2 } } });
  assert.deepEqual(items.map(({ text }) => text), ['High']);
  assert.equal(await scope.forget({ id: items[0].id }), undefined);
  await assert.rejects(scope.getMemory({ id: items[0].id }), NotFound);
  await assert.rejects(scope.getMemory({ id: '..' }), InvalidInput);
});

test('a route with a body and a query string gets both', async () => {
  const id = newId();
  await reticent.apply({ users: { [id]: { role: 'employee' } }, dry_run: true });
  await assert.rejects(reticent.getUser({ id }), NotFound);
});

test('a file is uploaded with its fields', async () => {
  const scope = newScope();
  await scope.ingest({ file: new File(['# Rules\n\nNo dogs'], 'rules.md'), tags: ['house'], metadata: { year: 2026 } });
  const { memory } = (await scope.recall({ query: 'dogs' })).hits[0];
  assert.deepEqual([memory.document, memory.tags, memory.metadata.year], ['rules.md', ['house'], 2026]);
});

test('a missing user is refused, and a call cannot leave its scope', async () => {
  await assert.rejects(reticent.scope({ user: undefined }).recall({ query: 'x' }), /names no user/);
  await assert.rejects(newScope().recall({ query: 'x', user: 'other' }), /another user/);
  const user = newId();
  assert.equal((await reticent.scope({ user }).remember({ text: 'Mine', user: undefined })).user, user);
});

test('each refusal has its own class, its status and the request id', async () => {
  const scope = newScope();
  const { id } = await scope.remember({ text: 'One' });
  await assert.rejects(scope.revise({ id, text: 'Two', expected_version: 7 }), Conflict);
  await assert.rejects(scope.rememberMany({ notes: Array(1001).fill({ text: 'x' }) }), LimitExceeded);
  await assert.rejects(reticent.listHolds(), { name: 'Forbidden', status: 403, requestId: /./ });
  await assert.rejects(new Reticent({ ...server, key: 'rtk_unknown' }).listUsers(), (error) => error instanceof Unauthenticated && error instanceof Forbidden);
});

test('a bad address or key is refused without being shown', () => {
  assert.throws(() => new Reticent({ url: 'http://me:secret@127.0.0.1', key: 'k' }), (error) => error instanceof InvalidInput && !error.message.includes('secret'));
  assert.throws(() => new Reticent({ ...server, key: undefined }), Unauthenticated);
});

test('a write whose answer is lost is retried, and applied once', async () => {
  const replayed: unknown[] = [];
  const lossy: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    if (replayed.push(response.headers.get('Idempotent-Replayed')) === 1) throw new TypeError('fetch failed');
    return response;
  };
  const user = newId();
  await new Reticent({ ...server, fetch: lossy }).addMessages({ user, messages: [{ content: 'Hi' }] });
  assert.deepEqual(replayed, [null, 'true']);
  assert.deepEqual(await said(reticent.scope({ user })), ['Hi']);
});

for (const [status, retryAfter, attempts] of [[503, '0', 3], [429, '0', 3], [429, '3600', 1], [500, '0', 1], [409, '0', 1]] as const) {
  test(`status ${status} with Retry-After ${retryAfter} gets ${attempts} attempts`, async (t) => {
    const keys: unknown[] = [];
    const url = await serving(t, (request, response) => {
      keys.push(request.headers['idempotency-key']);
      response.writeHead(status, { 'Retry-After': retryAfter }).end('{"error": "Unavailable", "detail": "Later."}');
    });
    const call = new Reticent({ ...server, url }).remember({ user: 'ana', text: 'x' }, { idempotencyKey: 'mine' });
    await assert.rejects(call, { status, message: 'Later.', retryAfter: Number(retryAfter) || undefined });
    assert.deepEqual(keys, Array(attempts).fill('mine'));
  });
}

test('a silent server is Unavailable, and an abort keeps its own reason', async (t) => {
  const silent = new Reticent({ ...server, url: await serving(t, () => undefined) });
  await assert.rejects(silent.listUsers({}, { timeoutMs: 50 }), { name: 'Unavailable', message: /within 50 ms/ });
  await assert.rejects(silent.listUsers({}, { signal: AbortSignal.timeout(50) }), { name: 'TimeoutError' });
});

test("another server's page is no result", async (t) => {
  const url = await serving(t, (_, response) => response.end('<html>Sign in</html>'));
  await assert.rejects(new Reticent({ ...server, url }).listUsers(), /not Reticent's/);
});

test('an answer streams in pieces, and is then stored', async () => {
  const scope = newScope();
  const stream = await scope.askStream({ prompt: 'How are things?' });
  const pieces = [];
  for await (const piece of stream) pieces.push(piece);
  assert.deepEqual([pieces, stream.answer?.text], [['All ', 'is well.'], 'All is well.']);
  assert.deepEqual(await said(scope), ['How are things?', 'All is well.']);
});

for (const [ending, message] of [['', /broke off/], ['event: error\ndata: {"error": "Unavailable", "detail": "No model."}\n\n', /No model/]] as const) {
  test(`an unfinished answer is an error: ${message}`, async (t) => {
    const url = await serving(t, (_, response) => {
      response.writeHead(200, { 'Content-Type': 'text/event-stream' }).end(`data: {"text": "Half"}\n\n${ending}`);
    });
    const stream = await new Reticent({ ...server, url }).askStream({ user: 'ana', prompt: 'x' });
    const pieces = stream[Symbol.asyncIterator]();
    assert.equal((await pieces.next()).value, 'Half');
    await assert.rejects(pieces.next(), (error) => error instanceof Unavailable && message.test(error.message));
  });
}

test('following changes misses none when the connection breaks', async () => {
  const connections: AbortController[] = [];
  const breakable: typeof fetch = (url, request) => {
    connections.push(new AbortController());
    return fetch(url, { ...request, signal: connections.at(-1)?.signal });
  };
  const scope = { user: newId() };
  await reticent.putUser({ id: scope.user });
  const changes = await new Reticent({ ...server, fetch: breakable }).follow(scope);
  const first = await reticent.remember({ ...scope, text: 'One' });
  assert.equal((await changes.next()).value?.memory_id, first.id);
  connections[0].abort();
  const second = await reticent.remember({ ...scope, text: 'Two' });
  assert.equal((await changes.next()).value?.memory_id, second.id);
  assert.equal(connections.length, 2);
  await changes.return();
});
