import { definePlugin, provide, type Status, type Turn } from 'pawl'

async function run(turn: Turn): Promise<Status> {
  for (;;) {
    const { calls } = await turn.request()
    // The model is told that the calls after a failure were not run.
    for (const call of calls) if ((await turn.call(call)).isError) break
    if (calls.length === 0 && (await turn.mayEnd())) return 'completed'
  }
}

export default definePlugin({ name: 'fail-fast', apply: (ctx): void => provide(ctx, 'loop', { run }) })
