import { z } from 'zod'
import type { Ending } from '../agent/agent.js'
import { defineTool } from '../agent/tools.js'
import type { Turn } from '../agent/turn.js'
import { type Plugin, provide } from '../kernel/plugin.js'
import type { Session } from '../session/session.js'
import { askedIn, lastTurn } from '../session/turns.js'
import { reportOf } from './children.js'

export interface Subagent {
  name: string
  description: string
  /** Runs one turn in the parent's workspace. */
  run(task: string, parent: Turn): Promise<Ending>
}

export interface Subagents {
  /** Returns the sub-agent's report. An outage is thrown, so that it cannot become the parent's score. */
  run(name: string, task: string, parent: Turn): Promise<string>
}

declare module '../kernel/plugin.js' {
  interface Services {
    subagents: Subagents
  }
}

/** With `asTool` the model can call them too, and not only a policy. */
export function subagentsPlugin(agents: Subagent[], asTool: boolean): Plugin {
  return {
    name: 'subagents',
    inject: ['tools', 'session'],
    provide: ['subagents'],
    apply(ctx) {
      async function run(name: string, task: string, parent: Turn): Promise<string> {
        const agent = agents.find((known) => known.name === name)
        if (!agent) throw new Error(`There is no sub-agent "${name}".`)
        return reportOf(await agent.run(task, parent))
      }

      provide(ctx, 'subagents', { run: (name, task, parent) => run(name, withGoal(task, ctx.session), parent) })
      if (!asTool) return

      const list = agents.map(({ name, description }) => `- ${name}: ${description}`).join('\n')
      ctx.tools.add(
        defineTool({
          name: 'agent',
          description: `Hand a job to a sub-agent, which shares your files and sees only the task that you give it.\n${list}`,
          parameters: z.object({ name: z.enum(agents.map(({ name }) => name)), task: z.string() }),
          run: ({ name, task }, { turn }) => run(name, task, turn),
        }),
      )
    },
  }
}

/** A policy's words are the same for every task, so the sub-agent also needs what the user asked for. */
function withGoal(task: string, { events }: Session): string {
  return `${task}\n\nThe user asked for this:\n${askedIn(lastTurn(events)).join('\n\n')}`
}
