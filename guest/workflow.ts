import { ask, runProgram, tell } from './bridge.js'

type Stage = (previous: unknown, item: unknown, index: number) => unknown

const agentFailures = new WeakSet<object>()

function agent(task: string, options: object = {}): Promise<unknown> {
  return ask('agent', { ...options, task }).catch((error: Error) => {
    agentFailures.add(error)
    throw error
  })
}

/** One agent's failure must not cost the work of the others. A bug in the script still ends it. */
async function orNull(work: unknown, index: number): Promise<unknown> {
  try {
    return await (typeof work === 'function' ? work() : work)
  } catch (error) {
    if (!agentFailures.has(error as Error)) throw error
    tell('print', `Item ${index} is null: ${(error as Error).message}`)
    return null
  }
}

function parallel(jobs: unknown[]): Promise<unknown[]> {
  return Promise.all(jobs.map(orNull))
}

function pipeline(items: unknown[], ...stages: Stage[]): Promise<unknown[]> {
  return parallel(
    items.map((item, index) => async () => {
      let value = item
      for (const stage of stages.flat()) value = await stage(value, item, index)
      return value
    }),
  )
}

export function run(): Promise<string | undefined> {
  return runProgram({ agent, parallel, pipeline })
}
