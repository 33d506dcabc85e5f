import type { Ending } from '../agent/agent.js'
import type { Turn } from '../agent/turn.js'
import type { Plugin } from '../kernel/plugin.js'
import type { Usage } from '../session/messages.js'

export interface ChildOptions {
  /** It starts with the conversation so far. */
  fork?: boolean
  /** Names its session, in place of its harness. */
  label?: string
  /** Stops it before the parent's turn ends. */
  signal?: AbortSignal
  /** For one that runs beside others. */
  ownShell?: boolean
  plugins?: Plugin[]
  onUsage?(usage: Usage): void
}

/** Runs other agents for this one: on its model, in its workspace and within its limits. An outage is thrown. */
export interface Children {
  /** How many parents this agent has above it. */
  depth: number
  /** One turn of a preset, folder or hash, in a session of its own. */
  run(harness: string, task: string, parent: Turn): Promise<Ending>
  /** The same on this agent's harness, with the dynamic plugins that it runs now. */
  runTwin(task: string, parent: Turn, options?: ChildOptions): Promise<Ending>
}

declare module '../kernel/plugin.js' {
  interface Services {
    children: Children
  }
}

export function reportOf({ status, answer }: Ending): string {
  return status === 'completed' ? answer : `${answer}\n[it ended with ${status}]`.trimStart()
}
