import { Worker } from 'node:worker_threads'
import { type BirpcReturn, createBirpc } from 'birpc'
import { packagePath } from '../kernel/files.js'

const MOST_IDLE = 8
const idle = new Map<string, unknown[]>()

/** A worker thread. It takes a while to load, so it serves one user after another. */
export class Thread<Calls extends object> {
  readonly calls: BirpcReturn<Calls, object>
  private readonly worker: Worker
  private readonly served: Record<string, unknown> = {}

  private constructor(private readonly entry: string) {
    // A thread can load only built code, even when Pawl runs from its source.
    this.worker = new Worker(packagePath('dist', entry), { execArgv: [] })
    this.calls = createBirpc<Calls, object>(this.served, {
      post: (message) => this.worker.postMessage(message),
      on: (receive) => this.worker.on('message', receive),
      timeout: -1,
    })
    this.worker.on('error', (error) => this.calls.$close(error))
  }

  /** `served` is what the thread may call until it is released. */
  static take<Calls extends object>(entry: string, served: object = {}): Thread<Calls> {
    const thread = (idle.get(entry)?.pop() as Thread<Calls> | undefined) ?? new Thread<Calls>(entry)
    Object.assign(thread.served, served)
    return thread
  }

  /** Only a thread that is waited for keeps the process alive. */
  awaited<T>(reply: Promise<T>): Promise<T> {
    this.worker.ref()
    return reply.finally(() => this.worker.unref())
  }

  release(): void {
    for (const name of Object.keys(this.served)) delete this.served[name]
    if (this.calls.$closed) return
    const others = idle.get(this.entry) ?? []
    if (others.length < MOST_IDLE) idle.set(this.entry, [...others, this])
    else this.end()
  }

  end(): void {
    this.calls.$close()
    void this.worker.terminate()
  }
}
