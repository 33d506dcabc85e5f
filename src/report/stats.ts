import { FAULTS, type Fault, faultsIn } from '../plugins/ptc/faults.js'
import { callsIn } from '../session/calls.js'
import type { SessionEvent } from '../session/events.js'
import { tokensOf } from '../session/messages.js'
import { lines, paragraphs, table } from './format.js'

/** The sessions of one harness and model. Sub-agents count in their own sessions. */
export interface Stats {
  harness: string
  hash: string
  model: string
  sessions: number
  requests: number
  tokens: number
  /** The model's own. */
  calls: number
  failedCalls: number
  /** Those that programs and plugins made. */
  codeCalls: number
  /** For a harness with `run_code`: how often each error came, and in how many sessions. */
  faults?: Record<Fault, { count: number; sessions: number }>
}

const noFaults = (): Stats['faults'] =>
  Object.fromEntries(FAULTS.map((fault) => [fault, { count: 0, sessions: 0 }])) as Stats['faults']

export function statsOf(logs: Iterable<readonly SessionEvent[]>): Stats[] {
  const groups = new Map<string, Stats>()
  for (const events of logs) {
    const harness = events.findLast((event) => event.type === 'turn/start')?.data.harness
    const snapshot = events.findLast((event) => event.type === 'snapshot')?.data
    if (!harness || !snapshot) continue
    const named = { harness: harness.name, hash: harness.hash, model: snapshot.model.id }
    const key = `${named.hash} ${named.model}`
    const group = groups.get(key) ?? {
      ...named,
      sessions: 0,
      requests: 0,
      tokens: 0,
      calls: 0,
      failedCalls: 0,
      codeCalls: 0,
    }
    groups.set(key, group)
    group.sessions++
    for (const event of events) {
      if (event.type === 'request') group.requests++
      if (event.type === 'response') group.tokens += tokensOf(event.data.usage)
    }
    for (const { byCode, failed } of callsIn(events)) {
      group[byCode ? 'codeCalls' : 'calls']++
      if (failed && !byCode) group.failedCalls++
    }
    if (snapshot.tools.some(({ name }) => name === 'run_code')) group.faults ??= noFaults()
    const faults = faultsIn(events)
    for (const [fault, tally] of Object.entries(group.faults ?? {})) {
      const count = faults.filter((one) => one === fault).length
      tally.count += count
      tally.sessions += Math.sign(count)
    }
  }
  return [...groups.values()]
}

export function statsText(groups: Stats[]): string {
  if (groups.length === 0) return 'No session has made a request yet.'
  const heading = ['harness', 'model', 'sessions', 'requests', 'tokens', 'calls', 'failed', 'by code']
  const rows = groups.map(({ harness, hash, model, sessions, requests, tokens, calls, failedCalls, codeCalls }) => [
    `${harness} ${hash.slice(0, 8)}`,
    model,
    ...[sessions, requests, tokens, calls, failedCalls, codeCalls].map((count) => count.toLocaleString('en')),
  ])
  const faultTables = groups.map(({ harness, hash, model, faults }) => {
    const counts = Object.entries(faults ?? {}).map(([fault, { count, sessions }]) => [
      fault,
      `${count}`,
      `${sessions}`,
    ])
    return (
      faults &&
      lines(
        `Programs of ${harness} ${hash.slice(0, 8)} on ${model}`,
        table([['error', 'times', 'sessions'], ...counts]),
      )
    )
  })
  return paragraphs(table([heading, ...rows], 2), ...faultTables)
}
