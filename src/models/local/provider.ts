import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import type { Llama } from 'node-llama-cpp'
import { messageOf, PawlError } from '../../kernel/errors.js'
import type { Plugin } from '../../kernel/plugin.js'
import type { Environment, Model, OpenOptions } from '../model.js'
import { findReady, sourceOf } from './cache.js'
import type { Engine } from './engine.js'

let started: Promise<Llama> | undefined

/** llama.cpp is started once in a process. */
function startLlama(): Promise<Llama> {
  started ??= import('node-llama-cpp')
    .then(async ({ getLlama, LlamaLogLevel }) => {
      const llama = await getLlama({ build: 'never', logLevel: LlamaLogLevel.disabled, progressLogs: false })
      // Its own default is four threads or more, which spin against each other on fewer cores.
      llama.maxThreads = Math.min(llama.cpuMathCores, availableParallelism())
      return llama
    })
    .catch((cause: unknown) => {
      const problem = `Local models need the optional package node-llama-cpp, which did not load (${messageOf(cause)})`
      const remedy = 'Install Pawl again with "npm install --include=optional", or choose a hosted model.'
      throw new PawlError('infrastructure', `${problem}. ${remedy}`, { cause })
    })
  return started
}

/** Why no local model can run here, with the remedy. */
export function engineProblem(): Promise<string | undefined> {
  return startLlama().then(() => undefined, messageOf)
}

/** Whether the model, named without `local/`, opens with no network. */
export function isDownloaded(cache: string, name: string): boolean {
  try {
    const source = sourceOf(cache, name)
    return source.kind !== 'hub' || findReady(source) !== undefined
  } catch {
    return false
  }
}

function threadsIn({ PAWL_THREADS }: Environment): number | undefined {
  if (!PAWL_THREADS) return undefined
  if (/^[1-9]\d*$/.test(PAWL_THREADS)) return Number(PAWL_THREADS)
  throw new PawlError('input', `PAWL_THREADS is "${PAWL_THREADS}". Set it to a whole number from 1, or unset it.`)
}

/** Runs `local/OWNER/REPO` and `local/PATH` in this process. Downloads and conversions are kept in `cache`. */
export function localProvider({ cache, env }: { cache: string; env: Environment }): Plugin {
  return {
    name: 'local-provider',
    inject: ['models'],
    apply(ctx) {
      const engines = new Map<string, Promise<Engine>>()
      const disposal = new AbortController()

      async function open(name: string, options: OpenOptions): Promise<Model> {
        const signal = AbortSignal.any([disposal.signal, ...(options.signal ? [options.signal] : [])])
        const source = sourceOf(cache, name)
        const threads = threadsIn(env)
        // Before the download, which would be wasted without it.
        const llama = await startLlama()
        const { path, hash } =
          findReady(source) ?? (await (await import('./prepare.js')).prepare(source, env, { ...options, signal }))
        const { Engine } = await import('./engine.js')
        signal.throwIfAborted()

        const { contextWindow } = options
        const key = `${hash} ${contextWindow}`
        const loading =
          engines.get(key) ??
          Engine.load(llama, { path, contextWindow, threads, prefixFolder: join(cache, 'prefixes') })
        engines.set(key, loading)
        const engine = await loading.catch((error: unknown) => {
          engines.delete(key)
          throw error
        })
        signal.throwIfAborted()
        return {
          id: `local/${name}`,
          origin: `sha256:${hash}`,
          contextWindow: engine.contextWindow,
          priced: true,
          embedded: true,
          toolsAsText: !engine.template.knowsTools,
          generate: (request, generateOptions) => engine.generate(request, generateOptions),
        }
      }

      ctx.models.add({ name: 'local', open })
      ctx.effect(() => async () => {
        disposal.abort(new PawlError('interrupted', 'The local provider was stopped.'))
        await Promise.allSettled([...engines.values()].map(async (engine) => (await engine).close()))
      })
    },
  }
}
