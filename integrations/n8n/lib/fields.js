'use strict';
// Each field of the Scope and Options collections: how it is shown, how it is read, and who may fill it.

const { audience, filters, flag, list, number, object, positive, text } = require('./values');

const field = (displayName, read, description, shown = {}) => ({
  displayName,
  read,
  shown: { displayName, description, type: 'string', default: '', ...shown },
});
// A model may fill it. It has to give every argument, so a blank one means "none".
const open = (...described) => ({ ...field(...described), isOpenToModels: true, mayBeBlank: true });
const numeric = (value, typeOptions = {}) => ({ type: 'number', default: value, typeOptions });
const choice = (...values) => ({
  type: 'options',
  default: values[0],
  options: values.map((value) => ({ name: value[0].toUpperCase() + value.slice(1), value })),
});
const JSON_OBJECT = { type: 'json', default: '{}' };
const FRACTION = { minValue: 0, maxValue: 1, numberPrecision: 2 };

const SCOPE = {
  user: field('User', text, 'The person who is asking'),
  agent: field('Agent', text, 'The assistant whose memory this is'),
  project: field('Project', text, 'An existing project'),
  chat: field('Chat', text, 'An existing chat. Only what all its participants may read is returned.'),
};

const OPTIONS = {
  audience: field('Audience', audience, 'Who may read it beside its user, such as user:raj, group:hr, staff'),
  chats: field('Other Chats', list, 'Also search these, or * for all that everyone present is in'),
  confidence: open('Confidence', number, 'From 0 to 1', numeric(1, FRACTION)),
  derivedFrom: field('Derived From', list, 'The sources of the Read or Context behind this text'),
  dryRun: field('Dry Run', flag, 'Whether to only count', { type: 'boolean', default: true }),
  expirationDays: field('Expiration Days', positive, 'Days until the note expires', numeric(90)),
  extraTags: open('Extra Tags', list, 'Added to Tags. A model may fill these.'),
  filters: open('More Filters', filters, 'Such as {"kinds": ["note"], "since": "2026-01-01"}', JSON_OBJECT),
  followRequests: field('Follow Requests', flag, 'Whether to carry out requests such as "forget that"', { type: 'boolean', default: true }),
  key: field('Key', text, 'Notes with the same key succeed each other'),
  limit: open('Limit', number, 'Max number of results to return', numeric(5, { minValue: 1 })),
  maxAgeDays: field('Max Age Days', positive, 'Also remove older team and public notes', numeric(365)),
  maxTokens: field('Max Tokens', positive, 'The prompt never has more', numeric(4000)),
  metadata: open('Metadata', object, 'What Where can filter on', JSON_OBJECT),
  minScore: open('Min Score', number, 'The least relevance, from 0 to 1', numeric(0.5, FRACTION)),
  name: field('Document Name', text, 'The same name again makes a new version. By default, the file name.'),
  policy: field('Policy', text, 'A recall policy, such as code-review or quality-focused'),
  projects: field('Other Projects', list, 'Also search these, or * for all'),
  replace: field('Replace', flag, "Whether to replace someone else's document of the same name", { type: 'boolean', default: false }),
  role: field('Role', text, 'Who said it', choice('user', 'assistant')),
  session: field('Session', text, 'One run of messages'),
  source: field('Source', text, 'Where it came from'),
  tags: field('Tags', list, 'Separated by commas. Reading requires all of them.'),
  timeout: field('Timeout', positive, 'In milliseconds, the retry included', numeric(5000)),
  type: open('Type', text, 'Such as task, insight, preference or error'),
  types: open('Types', list, 'Any of these, separated by commas'),
  visibility: field('Visibility', text, 'Who may read it', choice('private', 'chat', 'team', 'public')),
  where: open('Where', object, 'A filter on metadata, such as {"floor": {"$gte": 2}}', JSON_OBJECT),
};

function collectionOf(displayName, name, fields, names = Object.keys(fields)) {
  const options = names.map((key) => ({ name: key, ...fields[key].shown }));
  options.sort((a, b) => a.displayName.localeCompare(b.displayName));
  return { displayName, name, type: 'collection', placeholder: 'Add Field', default: {}, options };
}

const STOP_ON_FAILURE = {
  displayName: 'Stop on Failure',
  name: 'stopOnFailure',
  type: 'boolean',
  default: false,
  noDataExpression: true,
  description: 'Whether a memory failure stops the workflow. Otherwise it goes on without memory.',
};

module.exports = { OPTIONS, SCOPE, STOP_ON_FAILURE, collectionOf };
