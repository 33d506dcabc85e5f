// Gives a plugin a context like the real one. What it registers is only noted here: the host checks it and wires it up.
import { ask, asText, runCode, tell } from './bridge.js'

type Fields = Record<string, unknown>
type Handler = (...input: unknown[]) => unknown
type Hook = (input: { turn: Turn; call?: Fields }, next: () => Promise<Fields>) => unknown
type Turn = ReturnType<typeof turnAt>

interface Definition {
  inject?: string[]
  apply(ctx: Fields): unknown
}

const handlers: Handler[] = []
const noted = { tools: [], prompt: [], hooks: [], ui: [], services: [] } as Record<string, Fields[]>
let definition: Definition
let started = false

function note(kind: string, entry: Fields): void {
  if (started) throw new Error('A plugin can register things only while `apply` runs.')
  noted[kind]?.push(entry)
}

function handle(handler: unknown, what: string): number {
  if (typeof handler !== 'function') throw new TypeError(`${what} should be a function.`)
  return handlers.push(handler as Handler) - 1
}

function turnAt(steps: number) {
  const turn = {
    steps,
    async request(): Promise<unknown> {
      const step = await ask('turn.request')
      turn.steps++
      return step
    },
    call: (call: Fields): Promise<unknown> => ask('turn.call', call),
    callAll: (calls: Fields[]): Promise<unknown> => ask('turn.callAll', calls),
    mayEnd: (): Promise<boolean> => ask('turn.mayEnd'),
    say: (text: string): void => tell('turn.say', text),
  }
  return turn
}

function provide(_ctx: unknown, name: string, service: Record<string, Handler>): void {
  const methods = Object.entries(service).map(([key, method]) => [
    key,
    handle(method?.bind?.(service), `${name}.${key}`),
  ])
  note('services', { name, methods: Object.fromEntries(methods) })
}

const messages = (last?: number): Promise<{ role: string; content: string }[]> => ask('session.messages', last)

const SERVICES: Fields = {
  tools: {
    add: (tool: Fields) => note('tools', { ...tool, run: handle(tool.run, "A tool's `run`") }),
    call: (name: string, input: unknown = {}) => ask('tools.call', { name, input }),
  },
  prompt: { add: (section: Fields) => note('prompt', section) },
  hooks: { on: (point: string, hook: Hook) => note('hooks', { point, run: handle(hook, 'A hook') }) },
  ui: { add: (panel: Fields) => note('ui', panel) },
  session: { messages },
}

function serviceNamed(name: string): unknown {
  const method =
    (key: string | symbol) =>
    (...input: unknown[]) =>
      ask('service', { name, method: String(key), input })
  return SERVICES[name] ?? new Proxy({}, { get: (_target, key) => (key === 'then' ? undefined : method(key)) })
}

/** The short form: a file of functions that answer only with text. */
function fromFunctions(exported: Record<string, Handler | undefined>): Definition {
  async function react(name: string, input: Fields, turn: Turn): Promise<Record<string, string | undefined>> {
    const reaction = (await exported[name]?.(input)) ?? {}
    if (
      typeof reaction !== 'object' ||
      Object.values(reaction).some((text) => !/^(string|undefined)$/.test(typeof text))
    )
      throw new Error(`${name} should return nothing, or an object of say, refuse or content.`)
    const { say } = reaction as { say?: string }
    if (say && name !== 'beforeCall') turn.say(say)
    return reaction as Record<string, string>
  }
  const last = async (role: string): Promise<string> =>
    (await messages(20)).findLast((message) => message.role === role)?.content ?? ''
  const hooks: Record<string, Hook | undefined> = {
    request:
      exported.onStart &&
      (async ({ turn }) => turn.steps === 0 && react('onStart', { task: await last('user') }, turn)),
    tool:
      (exported.beforeCall || exported.afterCall) &&
      (async ({ turn, call = {} }, next) => {
        const { refuse } = await react('beforeCall', call, turn)
        if (refuse) return { content: `Not run: ${refuse}`, isError: true }
        const result = await next()
        const { content = result.content } = await react('afterCall', { ...call, ...result }, turn)
        return { ...result, content }
      }),
    end:
      exported.beforeFinish &&
      (async ({ turn }) => react('beforeFinish', { answer: await last('assistant'), steps: turn.steps }, turn)),
  }
  const used = Object.entries(hooks).filter(([, hook]) => hook)
  if (used.length === 0) throw new Error('It should "export default definePlugin({ inject, apply })".')
  return { apply: () => used.map(([point, hook]) => note('hooks', { point, run: handle(hook, point) })) }
}

/** Runs the file's top level, and gives the services that it needs. */
export function load(): unknown {
  const same = (value: unknown): unknown => value
  const exported: { default?: Definition } & Partial<Definition> = {}
  Object.assign(globalThis, { console: { log() {}, warn() {}, error() {} } })
  runCode(exported, { pawl: { definePlugin: same, defineTool: same, provide } })
  const whole = exported.default ?? exported
  definition =
    typeof whole.apply === 'function' && typeof whole === 'object'
      ? (whole as Definition)
      : fromFunctions(exported as never)
  return definition.inject ?? []
}

export async function start(): Promise<unknown> {
  const given = Object.fromEntries((definition.inject ?? []).map((name) => [name, serviceNamed(name)]))
  const ctx = new Proxy(given, {
    get(target, name: string) {
      if (name in target || name === 'then') return target[name]
      throw new Error(`To use "${name}", list it under "inject".`)
    },
  })
  await definition.apply(ctx)
  started = true
  return noted
}

export async function runTool({ run, input, steps }: { run: number; input: Fields; steps: number }): Promise<unknown> {
  const result = await handlers[run]?.(input, { turn: turnAt(steps) })
  return typeof Object(result).content === 'string' ? result : { content: asText(result ?? '') }
}

export function runHook({ run, steps, ...input }: { run: number; steps: number }): unknown {
  return handlers[run]?.({ ...input, turn: turnAt(steps) }, () => ask('next'))
}

export function runLoop({ run, steps }: { run: number; steps: number }): unknown {
  return handlers[run]?.(turnAt(steps))
}

export function runMethod({ run, input }: { run: number; input: unknown[] }): unknown {
  return handlers[run]?.(...input)
}
