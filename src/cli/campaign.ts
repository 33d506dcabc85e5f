import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type Suite, tasksIn } from '../eval/suite/suite.js'
import { type CampaignEvent, type CampaignRecord, campaignFolder, runCampaign } from '../evolve/campaign.js'
import { measurePace, planCampaign } from '../evolve/plan.js'
import { readFolder, writeFolder } from '../harness/folder.js'
import type { Harness } from '../harness/harness.js'
import { PawlError } from '../kernel/errors.js'
import { writeWhole } from '../kernel/files.js'
import { counted } from '../kernel/text.js'
import type { Model } from '../models/model.js'
import { campaignText, OUTCOMES, verdictText } from '../report/campaign.js'
import { campaignPage } from '../report/campaign-page.js'
import { lines } from '../report/format.js'
import { planText } from '../report/plan.js'
import { type CampaignFlags, choicesOf } from './campaign-flags.js'
import { TrialProgress } from './progress.js'
import { checkWritable, loadHarness, openModel, type Runtime } from './runtime.js'
import { note, print, printJson } from './terminal.js'
import { chooseBackend, limitsOf, withRunner } from './trials.js'

export const PILOT_TRIALS = 3

/** A folder is overwritten only when what it holds can be had back by its hash. */
function checkOut({ host }: Runtime, out: string | undefined): void {
  checkWritable(out, 'folder')
  if (out === undefined || !existsSync(out) || readFolder(out).size === 0 || host.harnesses.holdsCopyOf(out)) return
  throw new PawlError(
    'input',
    `--out ${out} holds harness files that Pawl did not write, and they would be lost. Name a new folder.`,
  )
}

function openProposer(runtime: Runtime, flags: CampaignFlags, model: Model): Promise<Model> | Model {
  const { proposerModel: id, proposerContextWindow: contextWindow, proposerPrice: price } = flags
  if (id === undefined) return model
  const sameProvider = id.split('/')[0] === model.id.split('/')[0]
  const baseUrl = flags.proposerBaseUrl ?? (sameProvider ? flags.baseUrl : undefined)
  return openModel(runtime, { model: id, baseUrl, contextWindow, price })
}

function narrator(progress: TrialProgress, start: Harness): (event: CampaignEvent) => void {
  function stage(
    heading: string,
    label: string,
    total?: number,
    nameOf: (harness: Harness) => string = () => '',
  ): void {
    progress.begin(label, total)
    progress.nameOf = ({ spec }) => nameOf(spec.harness)
    note(`\n${heading}`)
  }
  return (event) => {
    switch (event.type) {
      case 'mining':
        return stage(`Running ${event.harness.name} on ${counted(event.tasks, 'held-in task')}`, 'held-in')
      case 'mined':
        progress.end()
        return note(
          `It passes ${event.passed} and fails ${event.failed}${event.errors > 0 ? `; ${event.errors} got no score` : ''}.`,
        )
      case 'proposing':
        return stage(`Round ${event.round}: looking for an edit by the method "${event.method}"`, 'retries')
      case 'skipped':
        return note(`No candidate: ${event.reason}.`)
      case 'proposed': {
        const { hash, edit } = event.proposal
        const arm = (harness: Harness): string => (harness.hash === hash ? 'candidate' : 'incumbent')
        return stage(`Candidate ${hash}: ${edit.summary}\n(${edit.origin})`, 'gate', undefined, arm)
      }
      case 'judged':
        progress.end()
        return note(`${OUTCOMES[event.candidate.decision.verdict].toUpperCase()}: ${verdictText(event.candidate)}`)
      case 'sealing':
        return stage('Scoring the sealed split', 'sealed', event.trials, (harness) =>
          harness === start ? 'start ' : 'result',
        )
      case 'resampling':
        return stage('Giving the start harness retries at equal cost', 'retries')
    }
  }
}

/** Runs a campaign in the terminal: the plan, each trial and verdict as it comes, the report and the result's folder. */
export async function conductCampaign(runtime: Runtime, suite: Suite, flags: CampaignFlags): Promise<CampaignRecord> {
  const start = loadHarness(runtime, flags.harness)
  if (tasksIn(suite, 'held-in').length === 0) {
    throw new PawlError(
      'input',
      `No task of ${suite.name} is held-in, so there is nothing to learn from. Give some "split: held-in".`,
    )
  }
  checkOut(runtime, flags.out)
  checkWritable(flags.report, 'file')
  const backend = await chooseBackend(runtime, flags, suite, [start])
  const model = await openModel(runtime, flags)
  const proposer = await openProposer(runtime, flags, model)
  const spec = { ...choicesOf(flags), start, model, proposer }
  const progress = new TrialProgress()
  const { record, result } = await withRunner(
    runtime,
    flags,
    { suite, backend, models: [model, proposer], progress },
    async (runner) => {
      note('Measuring the pace on the first held-in tasks')
      const pace = await measurePace(runner, spec, PILOT_TRIALS)
      progress.end()
      note(`\n${planText(await planCampaign(suite, spec, limitsOf(flags), pace))}`)
      return runCampaign(runner, spec, narrator(progress, start))
    },
  )

  const folder = campaignFolder(runtime.home, record.id)
  const out = resolve(flags.out ?? join(folder, 'harness'))
  const report = resolve(flags.report ?? join(folder, 'report.html'))
  runtime.host.harnesses.save(result)
  writeFolder(out, result)
  writeWhole(report, campaignPage(record))
  if (flags.json) printJson({ ...record, out, report })
  else print(`\n${campaignText(record)}\n\n${lines(`Harness: ${out}`, `Report:  ${report}`)}`)
  return record
}
