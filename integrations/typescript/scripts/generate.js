// Usage: node scripts/generate.js OPENAPI_FILE FOLDER
// Writes the types, and a method for each route. A method takes its path, query and body fields as one object.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { argv } from 'node:process';
import openapiTS, { astToString } from 'openapi-typescript';
import ts from 'typescript';

const NOTICE = '// `scripts/types` writes this file from the OpenAPI document.\n';
const SCOPE = 'user agent project chat area branch workflow feature request_id trace_id service'.split(' ');
const [source, folder] = argv.slice(2);
// A title would only repeat a field's name as its comment.
const document = JSON.parse(readFileSync(source, 'utf8'), (key, value) =>
  key === 'title' && typeof value === 'string' ? undefined : value,
);
const declared = document.components.schemas;

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const pascalCase = (name) => camelCase(`_${name}`);
const nameOf = (ref) => ref.split('/').at(-1);

function describe(path, method, operation) {
  const [mediaType, content] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  const given = content?.schema.anyOf?.[0] ?? content?.schema ?? {};
  const body = given.$ref ? declared[nameOf(given.$ref)] : given;
  const parameters = (operation.parameters ?? []).filter((one) => one.in !== 'header');
  const properties = { ...body.properties };
  for (const { name, schema, description } of parameters) {
    const type = description?.endsWith('As JSON.') ? { type: 'object', additionalProperties: true } : schema;
    properties[name] = { ...type, description: description?.replace(/ ?As JSON\.$/, '') };
  }
  // `askStream` sets it, since it changes the result's type.
  delete properties.stream;
  const required = [...(body.required ?? []), ...parameters.filter((one) => one.required).map((one) => one.name)];
  const isScoped = SCOPE.every((name) => name in properties);
  for (const name of isScoped ? SCOPE : []) delete properties[name];
  const results = Object.entries(operation.responses)
    .filter(([status]) => status.startsWith('2'))
    .map(([status, { content }]) => (status === '204' ? null : content?.['application/json']?.schema));
  const query = parameters.filter((one) => one.in === 'query').map((one) => one.name);
  const route = {
    method: method.toUpperCase(),
    path,
    body: mediaType && (mediaType === 'application/json' ? 'json' : 'form'),
    query: mediaType && query.length ? query : undefined,
    isScoped: isScoped || undefined,
  };
  return { id: operation.operationId, description: operation.description, route, properties, required, results };
}

function method({ id, description, route, properties, required, results }) {
  const own = Object.keys(properties).length ? `types.${pascalCase(id)}Input` : undefined;
  const input = [own, route.isScoped && 'types.ScopeFields'].filter(Boolean).join(' & ') || 'Record<string, never>';
  const result = results.map((one) => (one ? `types.${pascalCase(nameOf(one.$ref)).replace(/_$/, '')}` : 'undefined'));
  const comment = description ? `  /** ${description.split('\n\n')[0].replaceAll('\n', ' ').replaceAll('*/', '* /')} */\n` : '';
  const parameters = `input: ${input}${required.length ? '' : ' = {}'}, options?: CallOptions`;
  return `${comment}  ${camelCase(id)}(${parameters}): Promise<${result.join(' | ')}> {
    return this.call(${JSON.stringify(route)}, input, options);
  }`;
}

function addReferenced(value, schemas) {
  for (const [, name] of JSON.stringify(value).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
    if (!(name in schemas)) addReferenced((schemas[name] = declared[name]), schemas);
  }
}

// OpenAI's own clients call the proxy.
const operations = Object.entries(document.paths)
  .flatMap(([path, methods]) => Object.entries(methods).map(([name, operation]) => [path, name, operation]))
  .filter(([path, , { tags }]) => path.startsWith('/v1/') && !tags.includes('proxy'))
  .map((one) => describe(...one))
  .sort((one, other) => (one.id < other.id ? -1 : 1));
// The other routes answer with a stream or a file.
const methods = operations.filter(({ results }) => results.every((one) => one === null || one?.$ref));

const scope = Object.fromEntries(SCOPE.map((name) => [name, declared.RecallRequest.properties[name]]));
const schemas = { ScopeFields: { type: 'object', properties: scope } };
for (const { id, properties, required } of operations) {
  if (Object.keys(properties).length) schemas[`${pascalCase(id)}Input`] = { type: 'object', properties, required };
}
addReferenced([schemas, methods.map(({ results }) => results)], schemas);

const sorted = Object.fromEntries(Object.entries(schemas).sort(([one], [other]) => (one < other ? -1 : 1)));
const types = await openapiTS(
  { openapi: document.openapi, info: document.info, components: { schemas: sorted } },
  {
    defaultNonNullable: false,
    transform: ({ format }) => (format === 'binary' ? ts.factory.createTypeReferenceNode('File') : undefined),
  },
);
const aliases = Object.keys(sorted).map(
  (name) => `export type ${pascalCase(name).replace(/_$/, '')} = components["schemas"]["${name}"];\n`,
);

mkdirSync(folder, { recursive: true });
const components = astToString(types.filter((node) => node.name?.text === 'components'));
writeFileSync(`${folder}/types.ts`, NOTICE + components + aliases.join(''));
writeFileSync(
  `${folder}/methods.ts`,
  `${NOTICE}import type { CallOptions, Route } from '../transport.js';
import type * as types from './types.js';

export abstract class Methods {
  protected abstract call<Result>(route: Route, input: object, options?: CallOptions): Promise<Result>;

${methods.map(method).join('\n\n')}
}
`,
);
