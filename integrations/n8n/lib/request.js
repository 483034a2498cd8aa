'use strict';
// One call to Reticent, within one deadline that covers its single retry.

const { randomUUID } = require('node:crypto');

const CREDENTIAL = 'reticentApi';
const TIMEOUT_MS = { read: 3000, search: 4000, write: 5000, bulk: 120000 };

class Outage extends Error {}

async function request(context, { method = 'POST', path, timeout, isWrite, headers, ...rest }) {
  const { baseUrl } = await context.getCredentials(CREDENTIAL);
  const options = {
    ...rest,
    method,
    url: baseUrl.trim().replace(/\/+$/, '') + path,
    headers: { ...headers, ...labels(context), ...(isWrite && { 'Idempotency-Key': randomUUID() }) },
    json: true,
    returnFullResponse: true,
    ignoreHttpStatusErrors: true,
    disableFollowRedirect: true,
  };
  // The client's own time-out restarts with every byte that arrives.
  const deadline = AbortSignal.timeout(Math.ceil(timeout));
  const expiry = new Promise((_, reject) => {
    deadline.onabort = () => reject(new Error(`Reticent did not answer within ${timeout} ms. Check the server, or raise Timeout.`));
  });
  const attempt = () => send(context, { ...options, timeout: timeout + 1000 });
  const answer = attempt().catch((error) => {
    if (error instanceof Outage && !deadline.aborted) return attempt();
    throw error;
  });
  try {
    return await Promise.race([answer, expiry]);
  } finally {
    deadline.onabort = null;
  }
}

async function send(context, options) {
  let response;
  try {
    response = await context.helpers.httpRequestWithAuthentication.call(context, CREDENTIAL, options);
  } catch (error) {
    throw new Outage(`Reticent cannot be reached. Check the server and the Base URL. (${error.message})`);
  }
  const { statusCode, body } = response;
  if (statusCode === 204 || (statusCode < 300 && body && typeof body === 'object')) return body;
  // The crew routes give their sentence as `message`.
  const cause = body?.detail ?? body?.message ?? `The answer (${statusCode}) is not Reticent's. Check the Base URL.`;
  throw statusCode >= 500 ? new Outage(cause) : new Error(cause);
}

function labels(context) {
  const name = (context.getWorkflow().name ?? '').replace(/\p{Cc}/gu, ' ').trim();
  return {
    // Node writes a header as Latin-1, and the server reads it as UTF-8.
    'X-Workflow': Buffer.from(name).toString('latin1'),
    'X-Request-ID': String(context.getExecutionId() ?? ''),
  };
}

module.exports = { CREDENTIAL, TIMEOUT_MS, request };
