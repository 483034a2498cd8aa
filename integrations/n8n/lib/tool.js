'use strict';
// As a tool, the model chooses what to say and what to look for. The author chooses who is listening.

const { OPTIONS } = require('./fields');

const OPEN = ['query', 'text', 'toolDescription'].concat(
  Object.keys(OPTIONS).filter((name) => OPTIONS[name].isOpenToModels).map((name) => `options.${name}`),
);
// n8n lays a model's arguments over the tool's input item, even undeclared ones, so $json is the model's too.
const BEYOND_MODELS = ['$env', '$execution', '$if', '$ifEmpty', '$now', '$today', '$vars', '$workflow'];
// Nor does n8n tell a tool which item is being answered: `.item` is the first one's, whoever asks.
const EARLIER_NODE = /\$\(\s*(['"])((?:(?!\1).)+)\1\s*\)\.first\(\)/g;
const ADVICE = "Give a fixed value, or read a node that has one item: {{ $('Webhook').first().json.body.user }}";

function checkTool(context, item) {
  const { type, parameters } = context.getNode();
  if (!type.endsWith('Tool')) return;
  for (const [path, expression] of expressions(parameters)) {
    if (OPEN.includes(path)) continue;
    const variables = expression.replace(EARLIER_NODE, '').match(/\$(?!\{)\w*/g) ?? [];
    const variable = variables.find((name) => !BEYOND_MODELS.includes(name));
    if (variable === '$') throw new Error(`In a tool, ${path} could be taken from another item. ${ADVICE}`);
    if (variable) throw new Error(`A model could fill ${path} through ${variable}. ${ADVICE}`);
    for (const [, , name] of expression.matchAll(EARLIER_NODE)) {
      const { length } = context.getWorkflowDataProxy(item).$(name).all();
      if (length !== 1) {
        throw new Error(`${path} reads ${name}, which has ${length} items and must have one. Use Loop Over Items.`);
      }
    }
  }
}

function expressions(value, path = []) {
  if (typeof value === 'string') return value.startsWith('=') ? [[path.join('.'), value]] : [];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => expressions(inner, [...path, name]));
}

module.exports = { checkTool };
