import { BudgetSpent } from '../eval/budget.js'
import { repeated, runBatch } from '../eval/evaluate.js'
import type { TrialRunner, TrialSpec } from '../eval/runner.js'
import type { Task } from '../eval/suite/suite.js'
import { passed } from '../eval/trial.js'
import { type Harness, withFiles } from '../harness/harness.js'
import { seedOf } from '../kernel/hash.js'
import type { Decision } from './gate/gate.js'
import { judge } from './gate/judge.js'
import type { Edit, Method } from './methods/method.js'
import { type Evidence, evidenceOf } from './mine/evidence.js'
import type { CampaignSpec } from './spec.js'

export interface Proposal {
  round: number
  method: string
  parent: string
  hash: string
  edit: Edit
}

export interface Candidate extends Proposal {
  decision: Decision
  /** The campaign's rollouts when the verdict fell. */
  spent: number
}

export type SearchEvent =
  | { type: 'mining'; harness: Harness; tasks: number }
  | { type: 'mined'; passed: number; failed: number; errors: number }
  | { type: 'proposing'; round: number; method: string }
  | { type: 'skipped'; method: string; reason: string }
  | { type: 'proposed'; proposal: Proposal }
  | { type: 'judged'; candidate: Candidate }

export function miningTrials(
  harness: Harness,
  { model, seed }: Pick<CampaignSpec, 'model' | 'seed'>,
  tasks: Task[],
): TrialSpec[] {
  return repeated({ harness, model }, tasks, `mine/${seed}`, 1)
}

/**
 * The one campaign loop: mine, propose, gate. It keeps no state on disk. Trials and proposers' replies are stored and
 * all else follows from the seed, so running it again replays it to where it stopped.
 */
export class Search {
  incumbent: Harness
  readonly candidates: Candidate[] = []
  private evidence?: Evidence[]

  constructor(
    private readonly runner: TrialRunner,
    private readonly spec: CampaignSpec,
    private readonly mined: Task[],
    private readonly emit: (event: SearchEvent) => void,
  ) {
    this.incumbent = spec.start
  }

  /** Returns why it ended. */
  async run(): Promise<string> {
    try {
      for (let round = 1; round <= this.spec.rounds; round++) {
        for (const method of this.spec.methods) {
          this.evidence ??= await this.mine()
          if (this.evidence.every(({ trial }) => passed(trial))) return 'no held-in task fails'
          if (this.runner.options.budget.rolloutsLeft < 1) throw new BudgetSpent('rollouts')
          await this.tryEdit(method, round, this.evidence)
        }
      }
      return 'its rounds are done'
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error
      await this.runner.idle()
      return error.message
    }
  }

  private async mine(): Promise<Evidence[]> {
    this.emit({ type: 'mining', harness: this.incumbent, tasks: this.mined.length })
    const { outcomes, stopped } = await runBatch(this.runner, miningTrials(this.incumbent, this.spec, this.mined))
    if (stopped) throw stopped
    const errors = outcomes.flatMap(({ error }) => error ?? [])
    if (errors.length * 2 >= outcomes.length) throw errors[0]
    const evidence = evidenceOf(this.runner, outcomes)
    const passes = evidence.filter(({ trial }) => passed(trial)).length
    this.emit({ type: 'mined', passed: passes, failed: evidence.length - passes, errors: errors.length })
    return evidence
  }

  private async tryEdit(method: Method, round: number, evidence: Evidence[]): Promise<void> {
    const { runner, spec, incumbent, emit } = this
    emit({ type: 'proposing', round, method: method.name })
    const refused = this.candidates
      .filter((earlier) => earlier.method === method.name && earlier.decision.verdict !== 'promote')
      .map(({ edit }) => edit)
    const edit = await method.propose({ ...spec, incumbent, evidence, refused, runner, seed: seedOf(spec.seed, round) })
    if ('skipped' in edit) return emit({ type: 'skipped', method: method.name, reason: edit.skipped })
    const candidate = withFiles(incumbent, edit.files)
    if (candidate.hash === incumbent.hash || this.candidates.some(({ hash }) => hash === candidate.hash)) {
      return emit({ type: 'skipped', method: method.name, reason: 'its edit has been tried' })
    }
    runner.options.host.harnesses.save(candidate)
    const proposal = { round, method: method.name, parent: incumbent.hash, hash: candidate.hash, edit }
    emit({ type: 'proposed', proposal })

    const { targets, sifted } = edit
    // The gate probes known failures first, and would give up on an edit that was never aimed at them.
    const steering = targets.length > 0 ? evidence : []
    const known = Object.fromEntries(steering.map(({ task, trial }) => [task.id, [trial.score]]))
    const contest = { ...spec, gate: spec.gate.decide, incumbent, candidate, targets, sifted, known }
    const { verdict, gain, interval, rollouts, reason } = await judge(runner, contest)
    const judged = {
      ...proposal,
      decision: { verdict, gain, interval, rollouts, reason },
      spent: runner.options.budget.rollouts,
    }
    this.candidates.push(judged)
    if (verdict === 'promote') {
      this.incumbent = candidate
      this.evidence = undefined
    }
    emit({ type: 'judged', candidate: judged })
  }
}
