import type { Ending } from '../agent/agent.js'
import type { Limits } from '../agent/limits.js'
import type { Turn } from '../agent/turn.js'
import type { Scope } from '../kernel/boot.js'
import { type Message, tokensOf } from '../session/messages.js'
import type { Session, SessionStore } from '../session/session.js'
import { examplesIn } from '../session/turns.js'
import type { Harness } from './harness.js'

const CHILD_STEPS = 30

export type RunChild = (harness: Harness, task: string, parent: Turn, options?: { fork?: boolean }) => Promise<Ending>

interface Family {
  sessions: SessionStore
  /** The parent's. */
  session: Session
  limits: Limits
  mount(harness: Harness, session: Session, limits: Limits): Promise<Scope>
}

function limitsLeft({ steps = CHILD_STEPS, tokens, cost }: Limits, { usage }: Turn): Limits {
  return {
    steps: Math.min(steps, CHILD_STEPS),
    tokens: tokens && tokens - tokensOf(usage),
    cost: cost && cost - (usage.cost ?? 0),
  }
}

/** Without the examples, which the child adds itself, and without the reply whose calls are still open. */
function historyOf({ messages, events }: Session): Message[] {
  const last = messages.findLastIndex(({ role }) => role === 'assistant')
  return messages.slice(examplesIn(events).length, last < 0 ? undefined : last)
}

export function childRunner({ sessions, session, limits, mount }: Family): RunChild {
  return async (harness, task, parent, { fork } = {}) => {
    const { name } = harness
    const { id, folder } = session.header
    const origin = fork ? { session: id, seq: session.events.length } : undefined
    const child = sessions.create({ kind: 'subagent', title: `${name}: ${task}`, folder, origin })
    if (fork) child.append({ type: 'history', data: {}, surface: { messages: historyOf(session) } })
    child.subscribe((event) => {
      if (event.type === 'response') parent.charge({ name, session: child.header.id, usage: event.data.usage })
      if (event.type === 'agent/usage') parent.charge(event.data)
    })
    const scope = await mount(harness, child, limitsLeft(limits, parent))
    const ending = await scope.ctx.agent.send(task, { signal: parent.signal }).finally(scope.close)
    // An outage must not become the parent's score.
    if (ending.status === 'error') throw ending.cause
    return ending
  }
}
