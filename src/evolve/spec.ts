import type { BudgetLimits } from '../eval/budget.js'
import type { TrialRunner } from '../eval/runner.js'
import { type Suite, substanceOf, type Task, tasksIn } from '../eval/suite/suite.js'
import { VERIFIER_VERSION } from '../eval/verify.js'
import type { Harness } from '../harness/harness.js'
import { hashOf, seedOf } from '../kernel/hash.js'
import { PAWL_VERSION } from '../kernel/version.js'
import type { Model } from '../models/model.js'
import type { Role } from './ask.js'
import type { Gate } from './gate/gate.js'
import type { Versions } from './lineage.js'
import type { Method } from './methods.js'
import type { ProposerOptions } from './propose/proposer.js'
import type { Selector } from './select/selector.js'

export interface CampaignSpec extends ProposerOptions {
  start: Harness
  model: Model
  proposer: Model
  helpers: Record<Role, Harness>
  methods: Method[]
  selector: Selector
  /** Past sessions to learn from in place of the held-in tasks. Nothing grades them. */
  past?: Task[]
  gate: { name: string; decide: Gate }
  /** Each method proposes once a round. */
  rounds: number
  seed: number
  /** Trials of each sealed task, for each of start and result. */
  repeats: number
  /** Whether the report also gives the start harness the search's rollouts as retries. */
  retryBaseline: boolean
  maxTokenRatio?: number
  /** The bytes that the harness may grow by. */
  maxGrowth?: number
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

export const MINING_SHARE = 1 / 4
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

const suiteHashes = new WeakMap<Suite, string>()

/** Of all in a suite that can change a verdict. */
export function suiteHash(suite: Suite): string {
  const hashTask = (task: Task): string => hashOf([substanceOf(task), task.split, task.group, task.kind, task.mustPass])
  const hash = suiteHashes.get(suite) ?? hashOf(suite.tasks.map(hashTask).sort()).slice(0, 16)
  suiteHashes.set(suite, hash)
  return hash
}

export function versionsOf({ options: { suite }, sandbox }: TrialRunner, spec: CampaignSpec, roles: Role[]): Versions {
  const { model, proposer, helpers, selector, gate } = spec
  const harnesses = Object.fromEntries(roles.map((role) => [role, helpers[role].hash]))
  return {
    pawl: PAWL_VERSION,
    model: { id: model.id, origin: model.origin },
    proposer: { id: proposer.id, origin: proposer.origin, harnesses },
    selector: `${selector.name} ${selector.version}`,
    evaluator: { gate: gate.name, verifier: VERIFIER_VERSION, tasks: suiteHash(suite), sandbox },
  }
}
