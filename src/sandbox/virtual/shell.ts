import type { IFileSystem } from 'just-bash'
import { messageOf } from '../../kernel/errors.js'
import type { Shell } from '../assemble.js'
import { CappedOutput } from '../output.js'
import { Thread } from '../threads.js'
import type { CommandResult } from '../workspace.js'
import { methodsOf } from './remote-files.js'
import type { HostCalls, ThreadCalls } from './thread.js'

/** A script that stops by itself keeps its output. One that has not after this long is ended with its thread. */
const STOP_MS = 1500

/** just-bash on a thread of its own, since a loop inside `sed` or `awk` never yields and never looks at the clock. */
export async function startVirtualShell(fs: IFileSystem, root: string): Promise<Shell> {
  const file: HostCalls['file'] = async (method, args) => Reflect.apply(Reflect.get(fs, method), fs, args)
  const thread = Thread.take<ThreadCalls>('sandbox/virtual/thread.js', { file })
  await thread.awaited(thread.calls.start(root, methodsOf(fs)))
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
