import type { Turn } from '../../agent/turn.js'
import { type Plugin, provide } from '../../kernel/plugin.js'
import type { Status } from '../../session/events.js'

export async function runSteps(turn: Turn): Promise<Status> {
  while (true) {
    const { calls, finish } = await turn.request()
    await turn.callAll(calls)
    if (calls.length > 0) continue
    if (finish === 'length') return 'output-limit'
    if (finish === 'refused') return 'refused'
    if (await turn.mayEnd()) return 'completed'
  }
}

/** Asks the model and runs its calls, until it replies without one. */
export const defaultLoop: Plugin = {
  name: 'default',
  provide: ['loop'],
  apply: (ctx) => provide(ctx, 'loop', { run: runSteps }),
}
