import { Worker } from 'node:worker_threads'
import { type BirpcReturn, createBirpc } from 'birpc'
import type { IFileSystem } from 'just-bash'
import { messageOf } from '../../kernel/errors.js'
import { packagePath } from '../../kernel/files.js'
import type { Shell } from '../assemble.js'
import { CappedOutput } from '../output.js'
import type { CommandResult } from '../workspace.js'
import { methodsOf } from './remote-files.js'
import type { HostCalls, ThreadCalls } from './thread.js'

/** A script that stops by itself keeps its output. One that has not after this long is ended with its thread. */
const STOP_MS = 1500
const MOST_IDLE = 8

/** A thread takes a while to load just-bash, so it serves one shell after another. */
class Thread {
  private static readonly idle: Thread[] = []
  readonly calls: BirpcReturn<ThreadCalls, HostCalls>
  // A thread can load only built code, even when Pawl runs from its source.
  readonly worker = new Worker(packagePath('dist/sandbox/virtual/thread.js'), { execArgv: [] })
  private fs?: IFileSystem

  private constructor() {
    const file: HostCalls['file'] = async (method, args) =>
      Reflect.apply(Reflect.get(this.fs ?? {}, method), this.fs, args)
    this.calls = createBirpc<ThreadCalls, HostCalls>(
      { file },
      {
        post: (message) => this.worker.postMessage(message),
        on: (receive) => this.worker.on('message', receive),
        timeout: -1,
      },
    )
    this.worker.on('error', (error) => this.calls.$close(error))
  }

  static async over(fs: IFileSystem, root: string): Promise<Thread> {
    const thread = Thread.idle.pop() ?? new Thread()
    thread.fs = fs
    await thread.awaited(thread.calls.start(root, methodsOf(fs)))
    return thread
  }

  /** Only a thread that is waited for keeps the process alive. */
  awaited<T>(reply: Promise<T>): Promise<T> {
    this.worker.ref()
    return reply.finally(() => this.worker.unref())
  }

  release(): void {
    this.fs = undefined
    if (this.calls.$closed) return
    if (Thread.idle.length < MOST_IDLE) Thread.idle.push(this)
    else this.end()
  }

  end(): void {
    this.calls.$close()
    void this.worker.terminate()
  }
}

/** just-bash on a thread of its own, since a loop inside `sed` or `awk` never yields and never looks at the clock. */
export async function startVirtualShell(fs: IFileSystem, root: string): Promise<Shell> {
  const thread = await Thread.over(fs, root)
  let alive = true
  let running = false
  let deadline: NodeJS.Timeout | undefined

  return {
    get alive() {
      return alive
    },
    async run(command, timeoutMs, onOutput): Promise<CommandResult> {
      running = true
      try {
        const reply = await thread.awaited(thread.calls.run(command, timeoutMs))
        alive &&= reply.alive
        onOutput?.(reply.result.output)
        return { ...reply.result, output: new CappedOutput().add(reply.result.output).toString() }
      } catch (error) {
        const wasStopped = !alive
        alive = false
        const output = wasStopped ? '' : `bash: ${messageOf(error)}\n`
        return { output, exitCode: wasStopped ? null : 1, timedOut: false }
      } finally {
        running = false
        clearTimeout(deadline)
        if (!alive) thread.release()
      }
    },
    async stop() {
      if (!alive) return
      alive = false
      if (!running) return thread.release()
      deadline = setTimeout(() => thread.end(), STOP_MS)
      await thread.calls.stop.asEvent()
    },
  }
}
