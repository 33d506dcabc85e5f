import type { Ending } from '../agent/agent.js'
import { ChildBroke, isOutage, type Limits } from '../agent/limits.js'
import type { Turn } from '../agent/turn.js'
import type { Scope } from '../kernel/boot.js'
import { messageOf, PawlError } from '../kernel/errors.js'
import type { Plugin } from '../kernel/plugin.js'
import type { ChildOptions } from '../plugins/children.js'
import type { Workspace } from '../sandbox/workspace.js'
import type { Message } from '../session/messages.js'
import { titleOf } from '../session/records.js'
import type { Session, SessionStore } from '../session/session.js'
import { examplesIn, usageIn } from '../session/turns.js'
import type { Harness } from './harness.js'

const CHILD_STEPS = 30

export type RunChild = (harness: Harness, task: string, parent: Turn, options?: ChildOptions) => Promise<Ending>

interface Place {
  session: Session
  workspace: Workspace
  limits: Limits
}

/** The parent's place, and how to start an agent in another. */
interface Family extends Place {
  sessions: SessionStore
  mount(child: Place & { harness: Harness; plugins: Plugin[] }): Promise<Scope>
}

/** Checked at each request, since children that run together spend from one purse. */
function spendingFrom(parent: Turn): Plugin {
  return {
    name: 'parent-limits',
    inject: ['hooks'],
    apply: ({ hooks }) =>
      void hooks.on('request', async (_input, next) => {
        parent.checkSpending()
        return next()
      }),
  }
}

/** Without the examples, which the child adds itself, and without the reply whose calls are still open. */
function historyOf({ messages, events }: Session): Message[] {
  const last = messages.findLastIndex(({ role }) => role === 'assistant')
  return messages.slice(examplesIn(events).length, last < 0 ? undefined : last)
}

function asOutage(cause: unknown): unknown {
  if (isOutage(cause)) return cause
  return new ChildBroke(cause instanceof PawlError ? cause.code : 'infrastructure', messageOf(cause), { cause })
}

export function childRunner({ sessions, session, mount, ...family }: Family): RunChild {
  return async (
    harness,
    task,
    parent,
    { fork, label, signal = parent.signal, ownShell, plugins = [], onUsage } = {},
  ) => {
    const name = label ?? harness.name
    const { id, folder } = session.header
    const origin = fork ? { session: id, seq: session.events.length } : undefined
    const child = sessions.create({ kind: 'subagent', title: `${name}: ${task}`, folder, origin, parent: id })
    if (fork) child.append({ type: 'history', data: {}, surface: { messages: historyOf(session) } })
    child.subscribe((event) => {
      if (event.type === 'turn/start')
        parent.log({ type: 'agent/start', data: { name, session: child.header.id, task: titleOf(task) } })
      if (event.type === 'turn/end')
        parent.log({ type: 'agent/end', data: { session: child.header.id, status: event.data.status } })
      const usage = usageIn(event)
      if (!usage) return
      parent.charge(event.type === 'agent/usage' ? event.data : { name, session: child.header.id, usage })
      onUsage?.(usage)
    })
    const workspace = ownShell ? family.workspace.beside() : family.workspace
    const limits = { ...family.limits, steps: Math.min(family.limits.steps ?? CHILD_STEPS, CHILD_STEPS) }
    try {
      const scope = await mount({
        harness,
        session: child,
        workspace,
        limits,
        plugins: [spendingFrom(parent), ...plugins],
      })
      const ending = await scope.ctx.agent.send(task, { signal }).finally(scope.close)
      if (ending.status === 'error') throw ending.cause
      return ending
    } catch (error) {
      throw asOutage(error)
    } finally {
      if (ownShell) await workspace.close()
    }
  }
}
