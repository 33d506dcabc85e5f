// What Pawl reads of ATIF 1.0 to 1.8. Each version only added fields, and those that Pawl has no use for are dropped.
import { z } from 'zod'

const part = z.object({
  type: z.string(),
  text: z.string().nullish(),
  source: z.object({ path: z.string() }).nullish(),
})

/** An image or a sound becomes a note of where it was. */
const content = z
  .union([z.string(), z.array(part)], 'should be text, or a list of parts')
  .transform((given) =>
    typeof given === 'string'
      ? given
      : given.map(({ type, text, source }) => text ?? `[${type}: ${source?.path}]`).join('\n'),
  )

const amount = z.number().nonnegative('should not be negative').nullish()
const map = z.record(z.string(), z.unknown())

function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((list) => list ?? [], z.array(item))
}

const step = z.object({
  source: z.enum(['system', 'user', 'agent'], 'should be system, user or agent'),
  timestamp: z.string().nullish(),
  message: content,
  reasoning_content: z.string().nullish(),
  tool_calls: listOf(z.object({ tool_call_id: z.string(), function_name: z.string(), arguments: map })),
  observation: z
    .object({
      results: listOf(
        z.object({ source_call_id: z.string().nullish(), content: content.nullish(), extra: map.nullish() }),
      ),
    })
    .nullish(),
  metrics: z
    .object({ prompt_tokens: amount, completion_tokens: amount, cached_tokens: amount, cost_usd: amount })
    .nullish(),
  is_copied_context: z.boolean().nullish(),
  extra: map.nullish(),
})

export const trajectorySchema = z.object({
  schema_version: z
    .string()
    .regex(/^ATIF-v1\.[0-8]$/, { error: ({ input }) => `is "${input}", and Pawl reads ATIF-v1.0 to ATIF-v1.8` })
    .optional(),
  agent: z.object({
    name: z.string(),
    version: z.string(),
    model_name: z.string().nullish(),
    tool_definitions: listOf(map),
  }),
  steps: z.array(step).min(1, 'is empty'),
  continued_trajectory_ref: z.string().nullish(),
  extra: map.nullish(),
})

export type Trajectory = z.infer<typeof trajectorySchema>
export type Step = z.infer<typeof step>
