// The entry of a worker thread, which interprets for one shell at a time.
import { parentPort } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import type { CommandResult } from '../workspace.js'
import { Interpreter } from './interpreter.js'
import { justBash } from './library.js'
import { type FileCall, remoteFiles } from './remote-files.js'

export interface ThreadCalls {
  start(root: string, methods: string[]): void
  run(command: string, timeoutMs: number): Promise<{ result: CommandResult; alive: boolean }>
  stop(): void
}

export interface HostCalls {
  file: FileCall
}

justBash()
let interpreter: Interpreter

const host = createBirpc<HostCalls, ThreadCalls>(
  {
    start(root, methods) {
      interpreter = new Interpreter(remoteFiles(methods, host.file), root)
    },
    run: async (command, timeoutMs) => ({
      result: await interpreter.run(command, timeoutMs),
      alive: interpreter.alive,
    }),
    stop: () => interpreter.stop(),
  },
  {
    post: (message) => parentPort?.postMessage(message),
    on: (receive) => parentPort?.on('message', receive),
    timeout: -1,
  },
)
