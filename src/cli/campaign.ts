import { join, resolve } from 'node:path'
import type { TrialRunner } from '../eval/runner.js'
import type { Suite, Task } from '../eval/suite/suite.js'
import { pastTasks } from '../evolve/mine/past-sessions.js'
import { measurePace, planCampaign } from '../evolve/plan.js'
import { type CampaignRecord, campaignFolder } from '../evolve/record.js'
import type { CampaignSpec } from '../evolve/spec.js'
import { writeFolder } from '../harness/folder.js'
import type { Harness } from '../harness/harness.js'
import { PawlError } from '../kernel/errors.js'
import { writeWhole } from '../kernel/files.js'
import { campaignText } from '../report/campaign.js'
import { campaignPage } from '../report/campaign-page.js'
import { lines } from '../report/format.js'
import { planText } from '../report/plan.js'
import { type CampaignFlags, choicesOf, learnsFromPast } from './campaign-flags.js'
import { SUITE_HELP } from './flags.js'
import { narrator } from './narrator.js'
import { loadSubject, namesRepository, openSubjectModel } from './outside.js'
import { TrialProgress } from './progress.js'
import { loadHelpers, openProposer } from './proposer.js'
import { loggedCampaign } from './recorded-jobs.js'
import { checkRepositoryOut, deliver } from './repository-out.js'
import { checkHarnessOut, checkWritable, type Runtime } from './runtime.js'
import { note, print, printJson } from './terminal.js'
import { chooseBackend, heldInTasks, withRunner } from './trials.js'

export const PILOT_TRIALS = 3

function suiteOf({ home }: Runtime, given: Suite | undefined, past: Task[] | undefined): Suite {
  if (past) return given ?? { name: 'past sessions', path: home, network: false, tasks: past }
  if (!given) throw new PawlError('input', `Name a suite: ${SUITE_HELP}.`)
  heldInTasks(given)
  return given
}

async function showPlan(runner: TrialRunner, spec: CampaignSpec, progress: TrialProgress): Promise<void> {
  const { suite, budget } = runner.options
  note('Measuring the pace on the first held-in tasks')
  const pace = await measurePace(runner, spec, PILOT_TRIALS)
  progress.end()
  note(`\n${planText(await planCampaign(suite, spec, budget.limits, pace))}`)
}

function writeHarness({ host: { harnesses } }: Runtime, result: Harness, out: string): string {
  const earlier = harnesses.holdsCopyOf(out) ? harnesses.load(out).hash : result.hash
  writeFolder(out, result)
  if (earlier !== result.hash)
    note(`\n${out} held another harness. To get it back: pawl lineage checkout ${earlier} FOLDER`)
  return out
}

/** Runs a campaign in the terminal: the plan, each trial and verdict as it comes, the report and the result's folder. */
export async function conductCampaign(
  runtime: Runtime,
  given: Suite | undefined,
  flags: CampaignFlags,
): Promise<CampaignRecord> {
  const choices = choicesOf(flags)
  const start = loadSubject(runtime, flags.harness, flags)
  const donors = (flags.donor ?? []).map((name) => loadSubject(runtime, name, flags))
  const helpers = loadHelpers(runtime, flags)
  const past = learnsFromPast(choices) ? pastTasks(runtime.host.sessions, resolve(flags.past ?? '.')) : undefined
  const suite = suiteOf(runtime, given, past)
  // A repository gets its own files back.
  const line = namesRepository(flags.harness, flags) && flags.agent
  if (line) checkRepositoryOut(runtime, flags.out, line, start)
  else checkHarnessOut(runtime, flags.out)
  checkWritable(flags.report, 'file')
  const working = choices.methods
    .flatMap(({ proposers }) => proposers)
    .flatMap(({ roles }) => roles.map((role) => helpers[role]))
  const backend = await chooseBackend(runtime, flags, suite, [start, ...working])
  const model = await openSubjectModel(runtime, flags)
  const proposer = await openProposer(runtime, flags, model)
  const spec = { ...choices, start, model, proposer, helpers, donors, past }
  const progress = new TrialProgress()
  const job = { suite, backend, models: [model, proposer], progress }
  const { record, result } = await withRunner(runtime, flags, job, async (runner) => {
    const plan = past ? undefined : () => showPlan(runner, spec, progress)
    return loggedCampaign(runner, progress, spec, { plan, emit: narrator(progress, start, !past) })
  })

  const folder = campaignFolder(runtime.home, record.id)
  const spare = join(folder, 'harness')
  const out = line
    ? deliver(runtime, result, { line, from: flags.harness, out: flags.out, spare })
    : writeHarness(runtime, result, resolve(flags.out ?? spare))
  const report = resolve(flags.report ?? join(folder, 'report.html'))
  writeWhole(report, campaignPage(record))
  const places = lines(`Harness: ${out}`, `Report:  ${report}`, `Lineage: pawl lineage log ${record.id}`)
  if (flags.json) printJson({ ...record, out, report })
  else print(`\n${campaignText(record)}\n\n${places}`)
  return record
}
