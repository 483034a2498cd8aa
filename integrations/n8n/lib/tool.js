'use strict';
// As a tool, the model chooses what to say and what to look for. The author chooses who is listening.

const { OPTIONS } = require('./fields');

const OPEN = ['query', 'text', 'toolDescription'].concat(
  Object.keys(OPTIONS).filter((name) => OPTIONS[name].isOpenToModels).map((name) => `options.${name}`),
);
// n8n lays a model's arguments over the tool's input item, even undeclared ones, so $json is the model's too.
const BEYOND_MODELS = ['$', '$env', '$execution', '$if', '$ifEmpty', '$now', '$today', '$vars', '$workflow'];

function checkTool(node) {
  if (!node.type.endsWith('Tool')) return;
  for (const [path, expression] of expressions(node.parameters)) {
    const variable = expression.match(/\$(?!\{)\w*/g)?.find((name) => !BEYOND_MODELS.includes(name));
    if (variable && !OPEN.includes(path)) {
      throw new Error(
        `A model could fill ${path} through ${variable}. ` +
          "Give a fixed value, or take it from an earlier node: {{ $('Webhook').item.json.body.user }}",
      );
    }
  }
}

function expressions(value, path = []) {
  if (typeof value === 'string') return value.startsWith('=') ? [[path.join('.'), value]] : [];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => expressions(inner, [...path, name]));
}

module.exports = { checkTool };
