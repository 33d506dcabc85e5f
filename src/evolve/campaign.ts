import { join } from 'node:path'
import { recordLook } from '../eval/looks.js'
import { identityOf, type TrialRunner } from '../eval/runner.js'
import { substanceOf, tasksIn } from '../eval/suite/suite.js'
import { diffHarnesses } from '../harness/diff.js'
import type { Harness } from '../harness/harness.js'
import { writeWhole } from '../kernel/files.js'
import { hashOf } from '../kernel/hash.js'
import type { BackendName } from '../sandbox/workspace.js'
import type { Usage } from '../session/messages.js'
import { type RetryBaseline, type SealedScores, scoreRetries, scoreSealed } from './sealed.js'
import { type Candidate, Search, type SearchEvent } from './search.js'
import { type CampaignSpec, sharesOf } from './spec.js'

const CAMPAIGN_VERSION = 1

/** A campaign's lineage and scores. It is stored as `campaign.json`, after each verdict and at the end. */
export interface CampaignRecord {
  version: number
  id: string
  suite: string
  model: string
  proposer: string
  sandbox: BackendName
  gate: string
  methods: string[]
  seed: number
  start: { name: string; hash: string }
  /** The incumbent's hash. */
  result: string
  improved: boolean
  diff: string
  candidates: Candidate[]
  /** Why the search ended. Absent while it runs. */
  ended?: string
  sealed?: SealedScores & {
    /** All the tasks of the sealed split, of which a small budget scores a sample. */
    available: number
    /** The evals and campaigns that have scored this split, this one included. */
    looks: number
    retries?: RetryBaseline
  }
  /** Everything, the proposer's replies and the report's trials included. `reused` rollouts came from the store. */
  spend: { rollouts: number; reused: number; usage: Usage; ms: number }
}

export type CampaignEvent = SearchEvent | { type: 'sealing'; trials: number } | { type: 'resampling' }

/** The same for the same command, so that a resumed campaign keeps its folder. */
function idOf({ options: { suite, backend, budget } }: TrialRunner, spec: CampaignSpec): string {
  const { start, model, proposer, methods, gate, ...numbers } = spec
  const tasks = suite.tasks
    .map((task) => hashOf([substanceOf(task), task.split, task.group, task.kind, task.mustPass]))
    .sort()
  const choices = [start.hash, identityOf(model), identityOf(proposer), methods.map(({ name }) => name), gate.name]
  return hashOf([tasks, backend.name, budget.limits, choices, numbers]).slice(0, 12)
}

export function campaignFolder(home: string, id: string): string {
  return join(home, 'campaigns', id)
}

/** Searches for a better harness, then measures it against the start on the sealed split. */
export async function runCampaign(
  runner: TrialRunner,
  spec: CampaignSpec,
  emit: (event: CampaignEvent) => void = () => {},
): Promise<{ record: CampaignRecord; result: Harness }> {
  const { suite, budget, backend, home } = runner.options
  const id = idOf(runner, spec)
  const shares = sharesOf(suite, budget.limits, spec.repeats)
  const search = new Search(runner, spec, shares.mined, (event) => {
    if (event.type === 'judged') save()
    emit(event)
  })

  function save(ending: Pick<CampaignRecord, 'ended' | 'sealed'> = {}): CampaignRecord {
    const record: CampaignRecord = {
      version: CAMPAIGN_VERSION,
      id,
      suite: suite.name,
      model: spec.model.id,
      proposer: spec.proposer.id,
      sandbox: backend.name,
      gate: spec.gate.name,
      methods: spec.methods.map(({ name }) => name),
      seed: spec.seed,
      start: { name: spec.start.name, hash: spec.start.hash },
      result: search.incumbent.hash,
      improved: search.incumbent !== spec.start,
      diff: diffHarnesses(spec.start, search.incumbent),
      candidates: search.candidates,
      ...ending,
      spend: { rollouts: budget.rollouts, reused: runner.reused, usage: budget.usage, ms: budget.ms },
    }
    writeWhole(join(campaignFolder(home, id), 'campaign.json'), `${JSON.stringify(record, null, 2)}\n`)
    return record
  }

  budget.holdTo(shares.search)
  const ended = await search.run()
  const searchRollouts = budget.rollouts
  budget.holdTo(budget.limits)
  const result = search.incumbent
  const tasks = shares.sealed
  if (tasks.length === 0) return { record: save({ ended }), result }

  const improved = result !== spec.start
  emit({ type: 'sealing', trials: tasks.length * spec.repeats * (improved ? 2 : 1) })
  const looks = recordLook(runner.options, id)
  const scores = await scoreSealed(runner, spec, result, tasks)
  let retries: RetryBaseline | undefined
  if (improved && spec.retryBaseline) {
    emit({ type: 'resampling' })
    retries = await scoreRetries(runner, spec, { tasks, before: scores.before, searchRollouts })
  }
  const sealed = { ...scores, available: tasksIn(suite, 'test').length, looks, retries }
  return { record: save({ ended, sealed }), result }
}
