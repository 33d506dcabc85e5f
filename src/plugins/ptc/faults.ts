import type { SessionEvent } from '../../session/events.js'

export const RUN_CODE = 'run_code'

/** The ways in which a model gets programmatic tool calling wrong. */
export const FAULTS = ['direct-call', 'missing-argument', 'syntax-error', 'runtime-error', 'nothing-returned'] as const
export type Fault = (typeof FAULTS)[number]

declare module '../../session/events.js' {
  interface EventData {
    /** How a call of the model's went. */
    'ptc/outcome': { fault?: Fault }
    /** From here on the tools are offered directly too. */
    'ptc/fallback': { failures: number }
  }
}

export function faultsIn(events: readonly SessionEvent[]): Fault[] {
  return events.flatMap((event) => (event.type === 'ptc/outcome' && event.data.fault) || [])
}

/** A program that returned nothing did its work, so it is no failure. */
export function failuresInARow(events: readonly SessionEvent[]): number {
  const outcomes = events.filter((event) => event.type === 'ptc/outcome')
  return outcomes.length - 1 - outcomes.findLastIndex(({ data }) => !data.fault || data.fault === 'nothing-returned')
}
