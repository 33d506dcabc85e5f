import { runInNewContext } from 'node:vm'
import { z } from 'zod'
import { messageOf } from './errors.js'

const MAX_SCHEMA_CHARACTERS = 20_000
const CHECK_MS = 1000

/** A JSON Schema that a model wrote, as a function that says what is wrong with a value. */
export function checkerFor(schema: Record<string, unknown>): (value: unknown) => string | undefined {
  if (JSON.stringify(schema).length > MAX_SCHEMA_CHARACTERS)
    throw new Error(`The schema is over the limit of ${MAX_SCHEMA_CHARACTERS} characters.`)
  let type: z.ZodType
  try {
    type = z.fromJSONSchema(schema)
  } catch (error) {
    throw new Error(`That is no JSON Schema that can be checked: ${messageOf(error)}`)
  }
  return (value) => {
    try {
      // Its patterns could backtrack without end.
      const { error } = runInNewContext('check()', { check: () => type.safeParse(value) }, { timeout: CHECK_MS })
      return error && z.prettifyError(error)
    } catch {
      return 'The schema takes too long to check. Simplify its patterns and references.'
    }
  }
}
