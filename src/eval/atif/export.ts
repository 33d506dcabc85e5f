// A session as a trajectory in ATIF, Harbor's Agent Trajectory Interchange Format.
import { PawlError } from '../../kernel/errors.js'
import { PAWL_VERSION } from '../../kernel/version.js'
import type { SessionEvent, Snapshot } from '../../session/events.js'
import type { Message, ToolMessage, Usage } from '../../session/messages.js'
import type { SessionStore } from '../../session/session.js'
import { summarise } from '../../session/turns.js'

const WRITTEN_VERSION = 'ATIF-v1.7'

interface Step {
  source: 'system' | 'user' | 'agent'
  message: string
  tool_calls?: { tool_call_id: string; function_name: string; arguments: object }[]
  observation?: { results: object[] }
  [field: string]: unknown
}

function metricsOf({ input, cached, output, cost }: Usage, prefix = ''): object {
  const metrics = {
    prompt_tokens: input,
    cached_tokens: cached,
    completion_tokens: output,
    cost_usd: cost ?? undefined,
  }
  return Object.fromEntries(Object.entries(metrics).map(([name, value]) => [prefix + name, value]))
}

function stepOf(message: Exclude<Message, ToolMessage>): Step {
  if (message.role === 'user') return { source: 'user', message: message.content }
  return {
    source: 'agent',
    message: message.content,
    reasoning_content: message.reasoning?.map(({ text }) => text).join('\n') || undefined,
    tool_calls: message.toolCalls?.map(({ id, name, arguments: input }) => ({
      tool_call_id: id,
      function_name: name,
      arguments: input,
    })),
  }
}

/** Folds events into steps. A result sits on the step of its call. */
class Steps {
  readonly all: Step[] = []
  readonly children = new Set<string>()
  private snapshot?: Snapshot

  take(event: SessionEvent): void {
    const timestamp = new Date(event.time).toISOString()
    const messages = event.surface?.messages ?? []
    if (event.type === 'snapshot') {
      const { system: message } = event.data
      // The log has the first one after the task, and the model read it before.
      const at = this.snapshot ? this.all.length : 0
      if (message && message !== this.snapshot?.system) this.all.splice(at, 0, { source: 'system', message })
      this.snapshot = event.data
    } else if (event.type === 'agent/start') {
      const { session } = event.data
      this.observe({ subagent_trajectory_ref: [{ trajectory_id: session }] })
      this.children.add(session)
    } else if (event.type === 'response') {
      this.add(messages, { timestamp, model_name: this.snapshot?.model.id, metrics: metricsOf(event.data.usage) })
    } else if (event.type === 'examples' || event.type === 'history') {
      this.add(messages, { is_copied_context: true })
    } else if (event.surface?.replace) {
      // A summary is new to the model. Pruned messages are steps already.
      const isNew = messages.every(({ role }) => role === 'user')
      const message = isNew ? messages.map(({ content }) => content).join('\n\n') : 'Earlier messages were shortened.'
      this.all.push({ source: 'system', message, timestamp, extra: { event: event.type } })
    } else {
      const byHarness = event.type === 'message' && event.data.from === 'harness'
      this.add(messages, { timestamp, ...(byHarness && { extra: { from: 'harness' } }) })
    }
  }

  private add(messages: Message[], fields: object): void {
    for (const message of messages) {
      if (message.role !== 'tool') {
        this.all.push({ ...stepOf(message), ...fields })
        continue
      }
      const { callId, content, isError, images } = message
      const caller = this.all.findLast((step) => step.tool_calls?.some((call) => call.tool_call_id === callId))
      const extra = isError || images ? { is_error: isError, images } : undefined
      this.observe({ source_call_id: caller && callId, content, extra }, caller)
    }
  }

  private observe(result: object, step = this.all.at(-1)): void {
    if (step) step.observation = { results: [...(step.observation?.results ?? []), result] }
  }
}

/** Sub-agents' sessions are embedded. */
export function trajectoryOf(store: SessionStore, id: string, above: string[] = []): object {
  const { events } = store.read(id)
  const steps = new Steps()
  for (const event of events) steps.take(event)
  if (steps.all.length === 0) throw new PawlError('input', `Session ${id} has no message, and ATIF needs a step.`)
  const snapshot = events.findLast((event) => event.type === 'snapshot')?.data
  const imported = events.find((event) => event.type === 'atif/import')?.data.agent
  const harness = events.findLast((event) => event.type === 'turn/start')?.data.harness
  const children = [...steps.children].filter((child) => child && child !== id && !above.includes(child))
  const { status, error, usage } = summarise(events)
  return {
    schema_version: WRITTEN_VERSION,
    session_id: above[0] ?? id,
    trajectory_id: id,
    agent: {
      ...(imported ?? { name: 'pawl', version: PAWL_VERSION, extra: { harness } }),
      model_name: snapshot?.model.id,
      tool_definitions: snapshot?.tools.map((tool) => ({ type: 'function', function: tool })),
    },
    steps: steps.all.map((step, index) => ({ step_id: index + 1, ...step })),
    final_metrics: { ...metricsOf(usage, 'total_'), total_steps: steps.all.length },
    extra: { pawl: { status, error } },
    ...(children.length > 0 && {
      subagent_trajectories: children.map((child) => trajectoryOf(store, child, [...above, id])),
    }),
  }
}
