'use strict';

const { NodeOperationError } = require('n8n-workflow');
const { OPTIONS, SCOPE, STOP_ON_FAILURE, collectionOf } = require('../lib/fields');
const { OPERATIONS } = require('../lib/operations');
const { CREDENTIAL, request } = require('../lib/request');
const { checkTool } = require('../lib/tool');
const { collection, text } = require('../lib/values');

const shownFor = (...operation) => ({ displayOptions: { show: { operation } } });
const REQUIRED = {
  query: { displayName: 'Query', description: 'What to look for', ...shownFor('read', 'search', 'context') },
  text: { displayName: 'Text', typeOptions: { rows: 3 }, ...shownFor('write', 'addMessage') },
  agent: { displayName: 'Agent', ...shownFor('clearExpired') },
  binaryField: { displayName: 'Input Binary Field', default: 'data', ...shownFor('ingest') },
};

class Reticent {
  description = {
    displayName: 'Reticent',
    name: 'reticent',
    icon: 'file:reticent.svg',
    group: ['transform'],
    version: 1,
    subtitle: '={{ $parameter.operation }}',
    description: 'Read and write long-term memory',
    defaults: { name: 'Reticent' },
    inputs: ['main'],
    outputs: ['main'],
    usableAsTool: true,
    credentials: [{ name: CREDENTIAL, required: true }],
    properties: [
      {
        displayName: 'Operation',
        name: 'operation',
        type: 'options',
        noDataExpression: true,
        default: 'read',
        options: Object.entries(OPERATIONS).map(([value, { name, action }]) => ({ name, value, action })),
      },
      ...Object.entries(REQUIRED).map(([name, shown]) => ({ name, type: 'string', default: '', required: true, ...shown })),
      {
        ...collectionOf('Scope', 'scope', SCOPE),
        ...shownFor(...Object.keys(OPERATIONS).filter((name) => !OPERATIONS[name].isUnscoped)),
      },
      STOP_ON_FAILURE,
      ...Object.entries(OPERATIONS).map(([name, { options }]) => ({
        ...collectionOf('Options', 'options', OPTIONS, [...options, 'timeout']),
        ...shownFor(name),
      })),
    ],
  };

  async execute() {
    const operation = OPERATIONS[this.getNodeParameter('operation', 0)];
    const output = [];
    for (const item of this.getInputData().keys()) {
      let results;
      try {
        results = [await run(this, operation, item)].flat().map((result) => ({ success: true, ...result }));
      } catch (error) {
        if (this.getNodeParameter('stopOnFailure', item) && !this.continueOnFail()) {
          throw new NodeOperationError(this.getNode(), error.message, { itemIndex: item });
        }
        results = [{ success: false, error: error.message, ...structuredClone(operation.empty) }];
      }
      output.push(...results.map((json) => ({ json, pairedItem: { item } })));
    }
    return [output];
  }
}

async function run(context, operation, item) {
  checkTool(context, item);
  const options = collection(context, 'options', item, OPTIONS);
  const required = (name) => text(context.getNodeParameter(name, item, ''), REQUIRED[name].displayName);
  return await operation.run({
    options,
    required,
    scope: operation.isUnscoped ? {} : scopeOf(context, item),
    call: (wanted) => request(context, { ...wanted, timeout: options.timeout ?? operation.timeout }),
    file: () => file(context, item, required('binaryField'), options.name),
  });
}

// A User or Chat that came out empty has thrown already, so here the author added neither.
function scopeOf(context, item) {
  const scope = collection(context, 'scope', item, SCOPE);
  return 'user' in scope || 'chat' in scope ? scope : { ...scope, service: true };
}

async function file(context, item, field, documentName) {
  const { fileName = documentName, fileExtension } = context.helpers.assertBinaryData(item, field);
  if (!fileName) throw new Error('The file has no name. Set Document Name.');
  // An exported Google Doc has no ending, and the ending chooses the reader.
  const name = fileExtension && !/\.[a-z]\w{0,7}$/i.test(fileName) ? `${fileName}.${fileExtension}` : fileName;
  return { name, bytes: await context.helpers.getBinaryDataBuffer(item, field) };
}

module.exports = { Reticent };
