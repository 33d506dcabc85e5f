import type { Ending } from '../agent/agent.js'
import type { Turn } from '../agent/turn.js'

/** Runs other harnesses for an agent: on its model, in its workspace, and within its limits. */
export interface Children {
  /** One turn of a preset, folder or hash, in a session of its own. An outage is thrown. */
  run(harness: string, task: string, parent: Turn): Promise<Ending>
}

declare module '../kernel/plugin.js' {
  interface Services {
    children: Children
  }
}
