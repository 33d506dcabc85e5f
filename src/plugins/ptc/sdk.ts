// Tools as TypeScript declarations.
import type { ToolSpec } from '../../session/messages.js'

interface Schema {
  type?: string | string[]
  description?: string
  const?: unknown
  enum?: unknown[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  items?: Schema
  properties?: Record<string, Schema>
  required?: string[]
  additionalProperties?: Schema | boolean
}

/** An MCP server or a plugin can give a schema of any depth. */
const MAX_DEPTH = 8
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/

const keyOf = (name: string): string => (IDENTIFIER.test(name) ? name : JSON.stringify(name))
const comment = (text?: string): string => (text ? `/** ${text.replaceAll('*/', '*\\/')} */ ` : '')

function objectType({ properties = {}, required = [], additionalProperties }: Schema, depth: number): string {
  const fields = Object.entries(properties).map(
    ([name, field]) =>
      `${comment(field?.description)}${keyOf(name)}${required.includes(name) ? '' : '?'}: ${typeOf(field, depth + 1)}`,
  )
  if (fields.length > 0) return `{ ${fields.join('; ')} }`
  return additionalProperties ? `Record<string, ${typeOf(Object(additionalProperties), depth + 1)}>` : '{}'
}

function typeOf(schema: Schema | undefined, depth: number): string {
  if (!schema || depth > MAX_DEPTH) return 'unknown'
  const values = schema.const === undefined ? schema.enum : [schema.const]
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ') || 'never'
  const { type } = schema
  const choices = schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) && type.map((one) => ({ ...schema, type: one })))
  if (choices) return choices.map((choice) => typeOf(choice, depth + 1)).join(' | ') || 'never'
  if (type === 'object' || schema.properties) return objectType(schema, depth)
  if (type === 'array') return `Array<${typeOf(schema.items, depth + 1)}>`
  if (type === 'integer') return 'number'
  return ['string', 'number', 'boolean', 'null'].includes(String(type)) ? String(type) : 'unknown'
}

export function signatureOf({ name, parameters }: ToolSpec): string {
  const optional = (parameters as Schema).required?.length ? '' : '?'
  return `${keyOf(name)}(input${optional}: ${objectType(parameters, 0)}): Promise<string>`
}

export function sdkOf(specs: ToolSpec[]): string {
  const members = specs.map((spec) => `  ${comment(spec.description).trimEnd()}\n  ${signatureOf(spec)}`)
  return `declare const tools: {\n${members.join('\n')}\n}`
}

/** The program that makes this one call. */
export function programFor(name: string, input: unknown): string {
  return `await tools${IDENTIFIER.test(name) ? `.${name}` : `[${keyOf(name)}]`}(${JSON.stringify(input)})`
}
