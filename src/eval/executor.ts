// Where a trial runs. The runner keeps the keys, the store, the budget and the concurrency.
import type { Price } from '../models/model.js'
import type { SessionLog } from '../session/events.js'
import type { SessionStore } from '../session/session.js'
import type { Task } from './suite/suite.js'
import { type Meter, runTrial, type Stage, type Trial, type TrialSetup } from './trial.js'

export interface TrialJob extends TrialSetup {
  /** The trial's identity. Two jobs with one key are one trial. */
  key: string
}

export interface Executor {
  /** Only for one whose trials do not run on the stage's back end. It goes into their keys, and its name into scores. */
  sandbox?: { name: Trial['sandbox']; identity: unknown }
  /**
   * Resolves once the trial's session is in the stage's store. It charges the meter with all that was spent, also when
   * it rejects: with an `infrastructure` error for a trial without a score, or with the reason of an aborted signal.
   */
  run(stage: Stage, job: TrialJob, meter: Meter, signal: AbortSignal): Promise<Trial>
  close?(): Promise<void>
}

/** What another process needs to open the same model. It takes the key from its own environment. */
export interface ModelSpec {
  id: string
  baseUrl: string
  contextWindow: number
  price?: Price
}

export const inProcess: Executor = { run: runTrial }

/** Stores the logs of a trial that ran elsewhere, its own first and then its sub-agents'. Returns its new session's id. */
export function adoptLogs(store: SessionStore, task: Task, logs: [SessionLog, ...SessionLog[]]): string {
  const copies = logs.map(({ header: { id, kind, title }, events }, index) => {
    const about = index === 0 ? { kind: 'trial' as const, title: `${task.id}: ${task.prompt}` } : { kind, title }
    return { id, events, session: store.create(about) }
  })
  const ids = new Map(copies.map(({ id, session }) => [id, session.header.id]))
  try {
    for (const { events, session } of copies) {
      for (const event of events) {
        if (event.type !== 'agent/usage') session.append(event)
        else session.append({ ...event, data: { ...event.data, session: ids.get(event.data.session) ?? '' } })
      }
    }
  } finally {
    for (const { session } of copies) session.close()
  }
  return ids.get(logs[0].header.id) as string
}
