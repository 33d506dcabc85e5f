import type { BudgetLimits } from '../eval/budget.js'
import { type Suite, type Task, tasksIn } from '../eval/suite/suite.js'
import type { Harness } from '../harness/harness.js'
import { seedOf } from '../kernel/hash.js'
import type { Model } from '../models/model.js'
import type { Gate } from './gate/gate.js'
import type { Method, MethodOptions } from './methods/method.js'

export interface CampaignSpec extends MethodOptions {
  start: Harness
  model: Model
  proposer: Model
  methods: Method[]
  gate: { name: string; decide: Gate }
  /** Each method proposes once a round. */
  rounds: number
  seed: number
  /** Trials of each sealed task, for each of start and result. */
  repeats: number
  /** Whether the report also gives the start harness the search's rollouts as retries. */
  retryBaseline: boolean
  maxTokenRatio?: number
}

/** How a budget is divided between the search and the report. */
export interface Shares {
  /** The held-in tasks that are mined. */
  mined: Task[]
  /** The sealed tasks that are scored. */
  sealed: Task[]
  /** What may be spent before the sealed split is scored. */
  search: BudgetLimits
}

const MINING_SHARE = 1 / 4
const SEALED_SHARE = 1 / 3

/** Chosen by a hash of each id, so that neither the seed nor the order in the file picks the tasks. */
export function sampleOf(tasks: Task[], most: number): Task[] {
  const ranked = tasks.map((task) => ({ task, rank: seedOf('sample', task.id) })).sort((a, b) => a.rank - b.rank)
  return ranked.slice(0, Math.floor(most)).map(({ task }) => task)
}

export function sharesOf(suite: Suite, limits: BudgetLimits, repeats: number): Shares {
  const rollouts = limits.rollouts ?? Infinity
  const sealed = sampleOf(tasksIn(suite, 'test'), (rollouts * SEALED_SHARE) / (2 * repeats))
  const part = (limit?: number): number | undefined => limit && limit * (sealed.length > 0 ? 1 - SEALED_SHARE : 1)
  return {
    mined: sampleOf(tasksIn(suite, 'held-in'), Math.max(1, rollouts * MINING_SHARE)),
    sealed,
    search: {
      rollouts: limits.rollouts && limits.rollouts - 2 * repeats * sealed.length,
      tokens: part(limits.tokens),
      cost: part(limits.cost),
      seconds: part(limits.seconds),
    },
  }
}
