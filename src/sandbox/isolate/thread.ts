// The entry of a worker thread, which holds one QuickJS at a time. Only text goes in and out.
import { readFileSync } from 'node:fs'
import { parentPort } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import { newQuickJSWASMModule, newVariant, type QuickJSContext, RELEASE_SYNC } from 'quickjs-emscripten'
import { messageOf } from '../../kernel/errors.js'
import { packagePath } from '../../kernel/files.js'
import { type CodeKind, compile } from './compile.js'
import { LIMITS } from './limits.js'

export interface Code {
  /** The file in `guest/` whose exports the host calls. It decides what the untrusted code is handed. */
  driver: string
  kind: CodeKind
  source: string
}

/** What the guest did, up to the point where it could only wait. */
export interface Slice {
  sent: string[]
  ms: number
  passed?: 'time' | 'memory' | 'output'
}

export interface ThreadCalls {
  /** Compiles the code and runs none of it. Returns its syntax error, if it has one. */
  open(code: Code): Promise<{ message: string; line?: number } | undefined>
  deliver(message: string, ms: number): Slice
  close(): void
}

/** Node has it, and Node's types leave it to the browser's. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number }
}

const PAGE_BYTES = 2 ** 16
const START_PAGES = 256
const guestFiles = new Map<string, string>()

function guestModule(name: string): string {
  const code = guestFiles.get(name) ?? compile(readFileSync(packagePath('guest', `${name}.ts`), 'utf8'), 'module')
  guestFiles.set(name, code)
  return code
}

let context: QuickJSContext | undefined
let slice: Slice = { sent: [], ms: 0 }
let [deadline, characters, starved] = [Infinity, 0, false]

/** QuickJS's own memory limit does not hold under WebAssembly. */
function cappedMemory(): never {
  const memory = new WebAssembly.Memory({ initial: START_PAGES, maximum: LIMITS.memoryBytes / PAGE_BYTES })
  const grow = memory.grow.bind(memory)
  memory.grow = (pages) => {
    // The allocator asks again for less, so only the last refusal counts.
    starved = true
    const before = grow(pages)
    starved = false
    return before
  }
  return memory as never
}

function limitPassed(): Slice['passed'] {
  if (starved) return 'memory'
  if (characters > LIMITS.sentCharacters) return 'output'
  return performance.now() > deadline ? 'time' : undefined
}

function evaluate(script: string, file = 'guest'): void {
  context?.unwrapResult(context.evalCode(script, file)).dispose()
}

async function open({ driver, kind, source }: Code): ReturnType<ThreadCalls['open']> {
  ;[deadline, characters, starved] = [Infinity, 0, false]
  const runtime = (await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmMemory: cappedMemory() }))).newRuntime()
  runtime.setMaxStackSize(LIMITS.stackBytes)
  runtime.setInterruptHandler(() => limitPassed() !== undefined)
  const guest = runtime.newContext()
  context = guest
  const send = guest.newFunction('send', (handle) => {
    const text = guest.getString(handle)
    characters += text.length + 1
    if (characters <= LIMITS.sentCharacters) slice.sent.push(text)
  })
  guest.setProp(guest.global, '__send', send)
  try {
    evaluate(`globalThis.__code = ${compile(source, kind)}`, 'code')
  } catch (error) {
    return { message: messageOf(error).replace(/ \(\d+:\d+\)$/, ''), line: Object(error).loc?.line }
  }
  evaluate(`{
    const [bridge, driver] = [{}, {}];
    (${guestModule('bridge')})(bridge);
    (${guestModule(driver)})(driver, () => bridge);
    bridge.serve(driver)
  }`)
  return undefined
}

function deliver(message: string, ms: number): Slice {
  const started = performance.now()
  ;[deadline, characters, slice] = [started + ms, 0, { sent: [], ms: 0 }]
  try {
    context?.newString(message).consume((text) => context?.setProp(context.global, '__message', text))
    evaluate('__receive(__message)')
    context?.unwrapResult(context.runtime.executePendingJobs())
  } catch (error) {
    if (!limitPassed()) throw new Error(messageOf(error))
  }
  return { ...slice, ms: performance.now() - started, passed: limitPassed() }
}

function close(): void {
  // Its memory is its own, and goes whole with it.
  context = undefined
}

createBirpc<object, ThreadCalls>(
  { open, deliver, close },
  { post: (message) => parentPort?.postMessage(message), on: (receive) => parentPort?.on('message', receive) },
)
