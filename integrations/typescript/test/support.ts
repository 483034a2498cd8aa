// tests/integrations/test_typescript.py runs this folder, with the packed package and a real server.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestContext } from 'node:test';
import { Reticent } from 'reticent';

export const server = { url: process.env.RETICENT_URL, key: process.env.RETICENT_KEY };
export const reticent = new Reticent(server);
export const newId = () => crypto.randomUUID();

/** Serve a fault until the test ends, and return the address. */
export async function serving(test: TestContext, listener: RequestListener): Promise<string> {
  const faulty = createServer(listener).listen(0, '127.0.0.1');
  await once(faulty, 'listening');
  test.after(() => faulty.close().closeAllConnections());
  return `http://127.0.0.1:${(faulty.address() as AddressInfo).port}`;
}

export async function said(scope: Reticent): Promise<string[]> {
  return (await scope.listMessages()).items.map(({ text }) => text);
}
