import { z } from 'zod'
import type { Turn } from '../agent/turn.js'
import type { Context, Plugin } from '../kernel/plugin.js'
import type { ToolCall } from '../session/messages.js'
import { isSameCall, onlyLooks } from './call-kinds.js'
import { RUN_CODE } from './ptc/faults.js'

export const TRIGGERS = ['start', 'tool-error', 'repeated-call', 'exploring', 'calls', 'steps', 'finish'] as const

export const policySchema = z
  .strictObject({
    when: z.enum(TRIGGERS, `should be one of ${TRIGGERS.join(', ')}`),
    count: z.number().int().positive().optional(),
    /** Only calls of this tool are counted. */
    tool: z.string().optional(),
    say: z.string().min(1),
    /** `say` goes to this sub-agent as its task, and the model gets the report. */
    agent: z.string().optional(),
    /** The call that meets the count is not run, and `say` is its result. */
    refuse: z.boolean().optional(),
    times: z.number().int().positive().optional(),
  })
  .refine(({ when, refuse, agent }) => !refuse || (!agent && (when === 'repeated-call' || when === 'exploring')), {
    path: ['refuse'],
    error: 'goes only with "repeated-call" or "exploring", and without "agent"',
  })

export type Policy = z.infer<typeof policySchema>

declare module '../session/events.js' {
  interface EventData {
    'policy/fired': { name: string }
  }
}

const DEFAULT_COUNTS: Partial<Record<Policy['when'], number>> = {
  'repeated-call': 3,
  exploring: 8,
  calls: 50,
  steps: 20,
}

/** What one policy has seen of a turn since it last spoke. */
interface Watch {
  calls: (ToolCall & { failed?: boolean })[]
  fromStep: number
  fired: number
}

function countOf(when: Policy['when'], { calls, fromStep }: Watch, steps: number): number {
  const last = calls.at(-1)
  switch (when) {
    case 'start':
      return Number(steps === 0)
    case 'tool-error':
      return calls.filter(({ failed }) => failed).length
    case 'repeated-call':
      return last ? calls.filter((call) => isSameCall(call, last)).length : 0
    case 'exploring':
      return calls.length - 1 - calls.findLastIndex((call) => !onlyLooks(call))
    case 'calls':
      return calls.length
    case 'steps':
      return steps - fromStep
    case 'finish':
      return 1
  }
}

function enforce(ctx: Context, name: string, policy: Policy): void {
  const { when, tool, say, agent, refuse } = policy
  const { count = DEFAULT_COUNTS[when] ?? 1, times = refuse ? Infinity : 1 } = policy
  const watches = new WeakMap<Turn, Watch>()

  function watchOf(turn: Turn): Watch {
    const watch = watches.get(turn) ?? { calls: [], fromStep: 0, fired: 0 }
    watches.set(turn, watch)
    return watch
  }

  function fires(turn: Turn): boolean {
    const watch = watchOf(turn)
    const needed = when === 'start' || when === 'finish' ? 1 : count
    if (watch.fired >= times || countOf(when, watch, turn.steps) < needed) return false
    watch.fired++
    ctx.session.append({ type: 'policy/fired', data: { name } })
    return true
  }

  async function speak(turn: Turn): Promise<void> {
    if (!fires(turn)) return
    Object.assign(watchOf(turn), { calls: [], fromStep: turn.steps })
    turn.say(agent ? `${agent} reports: ${await ctx.subagents.run(agent, say, turn)}` : say)
  }

  ctx.hooks.on('tool', async ({ turn, call }, next) => {
    // What a program does is counted by its calls.
    if (tool === undefined ? call.name === RUN_CODE && when === 'exploring' : call.name !== tool) return next()
    const seen: Watch['calls'][number] = { ...call }
    watchOf(turn).calls.push(seen)
    if (refuse && fires(turn)) return { content: `Not run: ${say}`, isError: true }
    const result = await next()
    seen.failed = result.isError
    return result
  })
  if (refuse) return
  if (when === 'finish') ctx.hooks.on('end', ({ turn }, next) => speak(turn).then(next))
  else ctx.hooks.on('request', ({ turn }, next) => speak(turn).then(next))
}

/** Middleware that is data, so that a model can write it and a person can read it. */
export function policiesPlugin(policies: Record<string, Policy>): Plugin {
  const delegates = Object.values(policies).some(({ agent }) => agent)
  return {
    name: 'policies',
    inject: ['hooks', 'session', ...(delegates ? ['subagents'] : [])],
    apply(ctx) {
      // By name, since the order of a harness's keys is no part of its hash.
      for (const name of Object.keys(policies).sort()) enforce(ctx, name, policies[name] as Policy)
    },
  }
}
