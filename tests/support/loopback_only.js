// Loaded into n8n before it starts: no name resolves but the machine's own.
const dns = require('node:dns');

const { lookup } = dns;
dns.lookup = function (name, ...rest) {
  if (['localhost', '127.0.0.1', '::1'].includes(name)) return lookup.call(this, name, ...rest);
  process.nextTick(rest.at(-1), Object.assign(new Error(`The tests do not reach ${name}`), { code: 'ENOTFOUND' }));
};
