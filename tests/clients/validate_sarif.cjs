// Prints how a file breaks the SARIF 2.1.0 schema, as a JSON list. Its packages are found through NODE_PATH.

const fs = require('node:fs');
const Ajv = require('ajv');

const ajv = new Ajv({ schemaId: 'id', allErrors: true, format: 'full', meta: false });
ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'));
const validate = ajv.compile(require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json'));

validate(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')));
console.log(JSON.stringify((validate.errors ?? []).map((error) => `${error.dataPath} ${error.message}`)));
