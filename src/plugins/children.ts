import type { Ending } from '../agent/agent.js'
import type { Turn } from '../agent/turn.js'

/** Runs other agents for this one: on its model, in its workspace and within its limits. An outage is thrown. */
export interface Children {
  /** How many parents this agent has above it. */
  depth: number
  /** One turn of a preset, folder or hash, in a session of its own. */
  run(harness: string, task: string, parent: Turn): Promise<Ending>
  /** The same on this agent's harness. A fork starts with the conversation so far. */
  runTwin(task: string, parent: Turn, options?: { fork?: boolean }): Promise<Ending>
}

declare module '../kernel/plugin.js' {
  interface Services {
    children: Children
  }
}

export function reportOf({ status, answer }: Ending): string {
  return status === 'completed' ? answer : `${answer}\n[it ended with ${status}]`.trimStart()
}
