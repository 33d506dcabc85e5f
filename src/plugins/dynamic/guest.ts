import { z } from 'zod'
import { messageOf, PawlError } from '../../kernel/errors.js'
import { checkerFor } from '../../kernel/json-schema.js'
import { CodeError, Isolate } from '../../sandbox/isolate/isolate.js'

/** Where the web app shows a plugin's panel. */
export const UI_SLOTS = ['header', 'sidebar', 'composer'] as const

/** What isolated code may list under `inject`, beside the services of other isolated plugins. */
export const HANDED = {
  tools: 'add({ name, description, parameters, parallel?, run }); await call(name, input)',
  prompt: 'add({ name, text, order? })',
  hooks: "on('request' | 'tool' | 'end', async (input, next) => ...)",
  session: 'await messages(last?)',
  ui: 'add({ slot, title, html })',
}

const COMPUTE_MS = 1000
const MOST_ENTRIES = 50

const name = z.string().regex(/^[A-Za-z][\w-]{0,63}$/, 'should be up to 64 letters, digits, "_" and "-"')
const handler = z.number()
const several = <T extends z.ZodType>(entry: T): z.ZodArray<T> => z.array(entry).max(MOST_ENTRIES)

const panelSchema = z.object({ slot: z.enum(UI_SLOTS), title: z.string().max(80), html: z.string().max(200_000) })
const offerSchema = z.object({
  tools: several(
    z.object({
      name,
      description: z.string().max(10_000),
      parameters: z
        .looseObject({ type: z.literal('object', 'should be a JSON Schema of type "object"') })
        .default({ type: 'object' }),
      parallel: z.boolean().optional(),
      run: handler,
    }),
  ),
  prompt: several(z.object({ name, text: z.string().max(40_000), order: z.number().optional() })),
  hooks: several(z.object({ point: z.enum(['request', 'tool', 'end']), run: handler })),
  ui: several(panelSchema),
  services: several(z.object({ name, methods: z.record(z.string(), handler) })),
})

export type Panel = z.infer<typeof panelSchema>

/** All that a plugin wants to add. Until it is wired up, none of it has any effect. */
export type Offer = z.infer<typeof offerSchema>

/** One version of an isolated plugin, started. */
export interface Guest {
  version: number
  source: string
  isolate: Isolate
  /** Services of other isolated plugins. */
  needs: string[]
  offer: Offer
}

export function problemIn(error: unknown, source: string): string {
  if (error instanceof z.ZodError) return z.prettifyError(error)
  return error instanceof CodeError ? error.explained(source) : messageOf(error)
}

/** Compiles the code and runs none of it. */
export function compilePlugin(source: string): Promise<Isolate> {
  return Isolate.open({ driver: 'plugin', kind: 'module', source }, COMPUTE_MS)
}

export async function needsOf(isolate: Isolate): Promise<string[]> {
  const { inject } = z.object({ inject: several(name) }).parse({ inject: await isolate.call('load') })
  return inject.filter((service) => !Object.hasOwn(HANDED, service))
}

export async function offerOf(isolate: Isolate): Promise<Offer> {
  const offer = offerSchema.parse(await isolate.call('start'))
  for (const { parameters } of offer.tools) checkerFor(parameters)
  if (offer.services.some(({ name, methods }) => name === 'loop' && methods.run === undefined))
    throw new Error('A loop needs a function `run`.')
  return offer
}

/** Refuses a harness's isolated file that could not start. */
export async function checkIsolated(source: string, file: string): Promise<void> {
  let isolate: Isolate | undefined
  try {
    isolate = await compilePlugin(source)
    if ((await needsOf(isolate)).length === 0) await offerOf(isolate)
  } catch (error) {
    throw new PawlError('input', `${file}: cannot load this plugin: ${problemIn(error, source)}`)
  } finally {
    isolate?.close()
  }
}
