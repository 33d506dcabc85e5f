import type { Ending } from '../agent/agent.js'
import type { Limits } from '../agent/limits.js'
import type { Turn } from '../agent/turn.js'
import type { Scope } from '../kernel/boot.js'
import { tokensOf } from '../session/messages.js'
import type { Session, SessionStore } from '../session/session.js'
import type { Harness } from './harness.js'

const CHILD_STEPS = 30

export type RunChild = (harness: Harness, task: string, parent: Turn) => Promise<Ending>

function limitsLeft({ steps = CHILD_STEPS, tokens, cost }: Limits, { usage }: Turn): Limits {
  return {
    steps: Math.min(steps, CHILD_STEPS),
    tokens: tokens && tokens - tokensOf(usage),
    cost: cost && cost - (usage.cost ?? 0),
  }
}

export function childRunner(
  sessions: SessionStore,
  limits: Limits,
  mount: (harness: Harness, session: Session, limits: Limits) => Promise<Scope>,
): RunChild {
  return async (harness, task, parent) => {
    const { name } = harness
    const session = sessions.create({ kind: 'subagent', title: `${name}: ${task}` })
    session.subscribe((event) => {
      if (event.type === 'response') parent.charge({ name, session: session.header.id, usage: event.data.usage })
    })
    const scope = await mount(harness, session, limitsLeft(limits, parent))
    const ending = await scope.ctx.agent.send(task, { signal: parent.signal }).finally(scope.close)
    // An outage must not become the parent's score.
    if (ending.status === 'error') throw ending.cause
    return ending
  }
}
