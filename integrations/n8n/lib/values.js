'use strict';
// What an author or an expression gave, as Reticent takes it. Expressions deliver any type, or nothing.

const NARROWING = 'types kinds layers sources tags where since until as_of known_at statuses document'.split(' ');

const isBlank = (value) => value === null || value === undefined || (typeof value === 'string' && !value.trim());

function text(value, name) {
  if (isBlank(value)) throw new Error(`${name} is empty. Give it a value, or remove the field.`);
  if (typeof value === 'object') throw new Error(`${name} must be text, and is a list or an object.`);
  return String(value);
}

function number(value, name) {
  if (!Number.isFinite(Number(text(value, name)))) throw new Error(`${name} must be a number.`);
  return Number(value);
}

function positive(value, name) {
  if (!(number(value, name) > 0 && Number(value) < 2 ** 30)) {
    throw new Error(`${name} must be above 0 and below ${2 ** 30}.`);
  }
  return Number(value);
}

function flag(value, name) {
  if (!['true', 'false'].includes(String(value))) throw new Error(`${name} must be true or false.`);
  return String(value) === 'true';
}

function parsed(value, name) {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch (error) {
    throw new Error(`${name} is not valid JSON: ${error.message}`);
  }
}

function list(value, name) {
  if (Array.isArray(value)) return value.map((one) => text(one, `An entry of ${name}`));
  const words = text(value, name).trim();
  if (words.startsWith('[')) return list(parsed(words, name), name);
  return words.split(',').map((one) => one.trim()).filter(Boolean);
}

function object(value, name) {
  const found = parsed(value, name);
  if (!found || typeof found !== 'object' || Array.isArray(found)) throw new Error(`${name} must be a JSON object.`);
  return found;
}

function filters(value, name) {
  const found = object(value, name);
  const unknown = Object.keys(found).find((key) => !NARROWING.includes(key));
  if (unknown !== undefined) throw new Error(`${name} has the unknown field ${unknown}. Use: ${NARROWING.join(', ')}.`);
  return found;
}

function audience(value, name) {
  const named = { users: [], groups: [], staff: false };
  const entries = list(value, name);
  if (!entries.length) throw new Error(`${name} names no one. Give it a value, or remove the field.`);
  for (const entry of entries) {
    const [, kind, id] = /^(user|group):(.+)$/s.exec(entry) ?? [];
    if (entry === 'staff') named.staff = true;
    else if (kind) named[`${kind}s`].push(id);
    else throw new Error(`${name} takes user:ID, group:ID or staff, and got ${entry}.`);
  }
  return named;
}

/** Read the fields that the author added to a collection. One that went missing could widen the audience. */
function collection(context, name, item, fields) {
  const given = context.getNodeParameter(name, item, {});
  const values = {};
  for (const key of Object.keys(context.getNode().parameters[name] ?? {})) {
    const { displayName, read, mayBeBlank } = fields[key];
    if (given[key] === undefined) throw new Error(`The expression in ${displayName} found nothing. Fix or remove it.`);
    if (!(mayBeBlank && isBlank(given[key]))) values[key] = read(given[key], displayName);
  }
  return values;
}

module.exports = { audience, collection, filters, flag, isBlank, list, number, object, positive, text };
