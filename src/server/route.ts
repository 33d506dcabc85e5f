import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { z } from 'zod'
import type { ModelChoice, Surroundings } from '../harness/conversation.js'
import type { SandboxChoice } from '../sandbox/sandboxes.js'

/** What the server was started with. */
export interface Setting extends Surroundings {
  /** Relative paths start here. */
  folder: string
  defaults: ModelChoice & { sandbox: SandboxChoice }
  /** The program and the arguments that start Pawl's CLI. */
  cli: [string, ...string[]]
}

/** Its input is the path's parameters, together with the query or the JSON body. */
export interface Route<Schema extends z.ZodType = z.ZodType, Reply = unknown> {
  schema: Schema
  handle(input: z.output<Schema>): Reply | Promise<Reply>
}

export function route<Shape extends z.ZodRawShape, Reply>(
  shape: Shape,
  handle: (input: z.output<z.ZodObject<Shape, z.core.$strict>>) => Reply | Promise<Reply>,
): Route<z.ZodObject<Shape, z.core.$strict>, Reply> {
  return { schema: z.strictObject(shape), handle }
}

export const id: z.ZodString = z.string().regex(/^[\w-]{1,64}$/, 'should be up to 64 letters, digits, "_" and "-"')

/** A name, a path or an address, as it is typed or pasted into a field. */
export const name: z.ZodString = z
  .string()
  .trim()
  .min(1, 'is empty')
  .max(4096)
  .regex(/^\P{Cc}*$/u, 'holds a line break or another control character')

/** No shell stands between the user and us to do this. */
export const withHome = (path: string): string => path.replace(/^~(?=$|[/\\])/, () => homedir())

export const pathIn = ({ folder }: Setting, path: string): string => resolve(folder, withHome(path))

/** The server's own address serves only its provider, and its window and price only its model. */
export function modelChoice({ defaults }: Setting, { model = defaults.model, baseUrl }: ModelChoice): ModelChoice {
  const providerOf = (modelId = ''): string | undefined => modelId.toLowerCase().split('/')[0]
  const isSame = !defaults.model || model === defaults.model
  const isAkin = isSame || providerOf(model) === providerOf(defaults.model)
  return {
    model,
    baseUrl: baseUrl ?? (isAkin ? defaults.baseUrl : undefined),
    ...(isSame && { contextWindow: defaults.contextWindow, price: defaults.price }),
  }
}
