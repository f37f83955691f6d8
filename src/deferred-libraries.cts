// Libraries that are slow to load and often not needed. In CommonJS they can load at first use without an await,
// and file tracers find the same build of each that Node does.
export = {
  ajv: () => require('ajv/dist/2020.js'),
  minisearch: () => require('minisearch'),
  opentelemetry: () => require('@opentelemetry/api'),
  re2js: () => require('re2js'),
  traceMapping: () => require('@jridgewell/trace-mapping'),
};
