// The files of this folder run inside QuickJS, beside untrusted code. The host trusts nothing that they send.

declare const __send: (text: string) => void
declare const __code: (exports: object, require: (name: string) => unknown) => unknown

interface Delivery {
  call: number
  /** The calls that have not ended. */
  open: number[]
  run?: string
  input?: unknown
  id?: number
  value?: unknown
  error?: string
}

const waiting = new Map<number, { call: number; settle(answer: Delivery): void }>()
let current = 0
let asked = 0

const send = (message: object): void => __send(JSON.stringify(message))

/** Calls a function that the host has lent. */
export function ask<T>(name: string, input?: unknown): Promise<T> {
  // Made now, so that its stack has the caller's line.
  const failure = new Error()
  return new Promise((resolve, reject) => {
    send({ ask: name, id: ++asked, input })
    waiting.set(asked, {
      call: current,
      settle: ({ value, error }) =>
        error === undefined ? resolve(value as T) : reject(Object.assign(failure, { message: error })),
    })
  })
}

/** The same, with no answer. */
export function tell(name: string, input?: unknown): void {
  send({ ask: name, input })
}

/** Runs the untrusted code, which can import only these modules. */
export function runCode(exports: object, modules: Record<string, unknown> = {}): unknown {
  return __code(exports, (name) => {
    if (Object.hasOwn(modules, name)) return modules[name]
    throw new Error(`"${name}" cannot be imported: this code has no modules, files, network or environment.`)
  })
}

export function asText(value: unknown): string {
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value)
  return JSON.stringify(value, (_key, inner: unknown) => {
    if (inner instanceof Map) return Object.fromEntries(inner)
    if (inner instanceof Set) return [...inner]
    if (inner instanceof Promise) return '[a promise: await it]'
    return inner instanceof Error || typeof inner === 'bigint' ? String(inner) : inner
  })
}

/** Runs the code as a program that has these globals, and gives its result as text. */
export async function runProgram(globals: object): Promise<string | undefined> {
  const log = (...values: unknown[]): void => tell('print', values.map(asText).join(' '))
  Object.assign(globalThis, globals, { console: { log, info: log, warn: log, error: log, debug: log, table: log } })
  const result = await runCode({})
  return result === undefined ? undefined : asText(result)
}

export function serve(driver: Record<string, (input: unknown) => unknown>): void {
  async function run(name: string, input: unknown): Promise<void> {
    try {
      send({ done: true, value: await driver[name]?.(input) })
    } catch (error) {
      send({ failed: asText(error), stack: String(Object(error).stack) })
    }
  }

  function __receive(text: string): void {
    const message: Delivery = JSON.parse(text)
    current = message.call
    for (const [id, { call, settle }] of waiting) {
      if (id === message.id) settle(message)
      if (id === message.id || !message.open.includes(call)) waiting.delete(id)
    }
    if (message.run) void run(message.run, message.input)
  }
  Object.assign(globalThis, { __receive })
}
