import type { Turn } from '../../agent/turn.js'
import { type Plugin, provide } from '../../kernel/plugin.js'
import type { Status } from '../../session/events.js'

async function run(turn: Turn): Promise<Status> {
  const { calls, finish } = await turn.request()
  let failed = false
  for (const call of calls) if ((await turn.call(call)).isError) failed = true
  if (finish === 'length') return 'output-limit'
  if (finish === 'refused') return 'refused'
  // A failed call or a hook's objection would need a second step.
  return !failed && (await turn.mayEnd()) ? 'completed' : 'step-limit'
}

/** One request and its calls, for models too weak to know when they are done. */
export const oneStepLoop: Plugin = {
  name: 'one-step',
  provide: ['loop'],
  apply: (ctx) => provide(ctx, 'loop', { run }),
}
