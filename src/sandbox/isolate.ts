import { messageOf } from '../kernel/errors.js'

/** Untrusted code with no files, network, environment or imports. It gets and returns only JSON. */
export interface Isolate {
  /** Calls an exported function, if there is one. It throws when the code does, or passes a limit. */
  call(name: string, input: unknown): unknown
}

/** Node has it, and Node's types leave it to the browser's. */
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never }

const LIMITS = { ms: 1000, memoryBytes: 64 * 2 ** 20, stackBytes: 128 * 2 ** 10, resultCharacters: 200_000 }
const PAGE_BYTES = 2 ** 16
const START_PAGES = 256

/** Loads one TypeScript or JavaScript module into QuickJS. Each has a memory of its own, which is freed with it. */
export async function openIsolate(source: string, file: string): Promise<Isolate> {
  const { newQuickJSWASMModule, newVariant, RELEASE_SYNC } = await import('quickjs-emscripten')
  const { transform } = await import('sucrase')
  const { code } = transform(source, { transforms: ['typescript', 'imports'] })
  // QuickJS's own memory limit does not hold under WebAssembly.
  const wasmMemory = new WebAssembly.Memory({ initial: START_PAGES, maximum: LIMITS.memoryBytes / PAGE_BYTES })
  const runtime = (await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmMemory }))).newRuntime()
  runtime.setMaxStackSize(LIMITS.stackBytes)
  const context = runtime.newContext()
  let deadline = 0
  runtime.setInterruptHandler(() => Date.now() > deadline)

  function evaluate(script: string): string {
    deadline = Date.now() + LIMITS.ms
    try {
      return context.unwrapResult(context.evalCode(script, file)).consume((value) => context.getString(value))
    } catch (error) {
      throw new Error(Date.now() > deadline ? `it ran for over ${LIMITS.ms} ms` : messageOf(error) || 'out of memory')
    }
  }

  evaluate(`const exports = {}; ${code}\n;''`)
  return {
    call(name, input) {
      const result = evaluate(`JSON.stringify(exports[${JSON.stringify(name)}]?.(${JSON.stringify(input)})) ?? 'null'`)
      if (result.length > LIMITS.resultCharacters)
        throw new Error(`it returned over ${LIMITS.resultCharacters} characters`)
      return JSON.parse(result)
    },
  }
}
