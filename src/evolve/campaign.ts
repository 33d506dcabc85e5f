import { join } from 'node:path'
import { recordLook } from '../eval/looks.js'
import { identityOf, type TrialRunner } from '../eval/runner.js'
import { substanceOf, tasksIn } from '../eval/suite/suite.js'
import { diffHarnesses } from '../harness/diff.js'
import type { Harness } from '../harness/harness.js'
import { writeWhole } from '../kernel/files.js'
import { hashOf } from '../kernel/hash.js'
import { Ratchet, type RatchetEvent } from './ratchet.js'
import { CAMPAIGN_VERSION, type CampaignRecord, campaignFolder, saveRecord } from './record.js'
import { type RetryBaseline, scoreRetries, scoreSealed } from './sealed.js'
import { Search, type SearchEvent } from './search.js'
import { type CampaignSpec, sharesOf, suiteHash } from './spec.js'

export type CampaignEvent = SearchEvent | RatchetEvent | { type: 'sealing'; trials: number } | { type: 'resampling' }

/** The same for the same command, so that a resumed campaign keeps its folder. */
function idOf({ options: { suite, budget }, executor, sandbox: name }: TrialRunner, spec: CampaignSpec): string {
  const { start, model, proposer, helpers, donors, past, methods, selector, gate, ...plain } = spec
  const harnesses = [start, ...Object.values(helpers), ...donors].map(({ hash }) => hash)
  const parts = [...methods, selector, gate].map(({ name }) => name)
  const tasks = [suiteHash(suite), past?.map(substanceOf)]
  const place = name === 'harbor' ? executor.sandbox : name
  const sandbox = executor.agent ? [place, executor.agent.hash] : place
  return hashOf([tasks, sandbox, budget.limits, harnesses, [model, proposer].map(identityOf), parts, plain]).slice(
    0,
    12,
  )
}

/** Searches for a better harness, then measures it against the start on the sealed split. */
export async function runCampaign(
  runner: TrialRunner,
  spec: CampaignSpec,
  emit: (event: CampaignEvent) => void = () => {},
): Promise<{ record: CampaignRecord; result: Harness }> {
  const { suite, budget, home, host } = runner.options
  const id = idOf(runner, spec)
  const shares = sharesOf(suite, budget.limits, spec.repeats)
  const ratchet = new Ratchet(runner, spec, spec.past ?? shares.mined, (event) => {
    if (event.type === 'judged') save()
    emit(event)
  })

  function save(ending: Pick<CampaignRecord, 'ended' | 'sealed'> = {}): CampaignRecord {
    const record: CampaignRecord = {
      version: CAMPAIGN_VERSION,
      id,
      savedAt: new Date().toISOString(),
      suite: suite.name,
      agent: runner.executor.agent,
      model: spec.model.id,
      proposer: spec.proposer.id,
      sandbox: runner.sandbox,
      gate: spec.gate.name,
      selector: spec.selector.name,
      basis: spec.past ? 'model preference' : 'verifier',
      methods: spec.methods.map(({ name }) => name),
      seed: spec.seed,
      start: { name: spec.start.name, hash: spec.start.hash },
      result: ratchet.incumbent.hash,
      improved: ratchet.incumbent !== spec.start,
      diff: diffHarnesses(spec.start, ratchet.incumbent),
      candidates: ratchet.candidates,
      ...ending,
      spend: { rollouts: budget.rollouts, reused: runner.reused, usage: budget.usage, ms: budget.ms },
    }
    saveRecord(home, record)
    return record
  }

  host.harnesses.save(spec.start)
  budget.holdTo(shares.search)
  const ended = await new Search(ratchet, emit).run()
  for (const [name, content] of spec.methods.flatMap((method) => Object.entries(method.artifacts?.(ratchet) ?? {}))) {
    writeWhole(join(campaignFolder(home, id), name), content)
  }
  const searchRollouts = budget.rollouts
  budget.holdTo(budget.limits)
  const result = ratchet.incumbent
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

export { idOf as campaignIdOf }
