// Prints how recorded requests and replies break GitHub's OpenAPI description, as a JSON list.
// Its packages are found through NODE_PATH.

const fs = require('node:fs');
const Ajv = require('ajv');
const addFormats = require('ajv-formats');

const { paths, components } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'), (_, value) => {
  // OpenAPI 3.0 allows `nullable` where there is no `type` for it to add to, which Ajv does not.
  if (value?.nullable !== true || value.type) return value;
  const { nullable, ...rest } = value;
  return { anyOf: [rest, { type: 'null' }] };
});

const bodies = addFormats(new Ajv({ strict: false, logger: false, inlineRefs: false }));
// A query holds only text.
const queries = addFormats(new Ajv({ strict: false, coerceTypes: true }));
const compiled = new Map();

function errors(ajv, key, schema, value) {
  if (!compiled.has(key)) compiled.set(key, ajv.compile({ ...schema, components }));
  const validate = compiled.get(key);
  return validate(value) ? [] : validate.errors.map((error) => `${error.instancePath} ${error.message}`);
}

function violations({ path, query, status, body }) {
  const route = path.replace(/^\/api\/v3\/repos\/[^/]+\/[^/]+/, '/repos/{owner}/{repo}');
  const operation = paths[route]?.get;
  if (!operation) return ['is no operation'];
  const parameters = operation.parameters
    .map((parameter) => (parameter.$ref ? components.parameters[parameter.$ref.split('/').pop()] : parameter))
    .filter((parameter) => parameter.in === 'query');
  const asked = {
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
  // Any operation may be refused, which few of them list.
  const [kind, answered] =
    status === 200
      ? [route, operation.responses[200].content['application/json'].schema]
      : ['refusal', components.schemas['basic-error']];
  return [
    ...errors(queries, `query of ${route}`, asked, query),
    ...(body === undefined ? [] : errors(bodies, kind, answered, body)),
  ];
}

const exchanges = JSON.parse(fs.readFileSync(0, 'utf8'));
const found = exchanges.flatMap((exchange) => violations(exchange).map((text) => `${exchange.path} ${text}`));
console.log(JSON.stringify([...new Set(found)]));
