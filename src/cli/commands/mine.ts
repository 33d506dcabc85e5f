import type { Command } from 'commander'
import { repeated, runBatch } from '../../eval/evaluate.js'
import { countsOf, tally } from '../../eval/results.js'
import { loadSuite } from '../../eval/suite/suite.js'
import type { Cluster } from '../../evolve/mine/clusters.js'
import { evidenceOf } from '../../evolve/mine/evidence.js'
import { Miner } from '../../evolve/mine/miner.js'
import { counted } from '../../kernel/text.js'
import { clustersText } from '../../report/clusters.js'
import { lines, paragraphs } from '../../report/format.js'
import { integer, type ModelFlags, modelFlags, type TrialFlags, trialFlags } from '../flags.js'
import { TrialProgress } from '../progress.js'
import { loadHelpers, openProposer, type ProposerFlags, proposerFlags } from '../proposer.js'
import { EXIT, loadHarness, openModel, type Runtime, withRuntime } from '../runtime.js'
import { print, printJson } from '../terminal.js'
import { chooseBackend, heldInTasks, withRunner } from '../trials.js'

interface MineFlags extends ModelFlags, ProposerFlags, TrialFlags {
  harness: string
  repeats: number
  labels: boolean
}

function clusterJson({ signature, failures, fixability, skipped }: Cluster): object {
  const trials = failures.map(({ trial: { task, session, failures: findings } }) => ({ task, session, findings }))
  return { signature, support: failures.length, fixability, skipped, trials }
}

async function run(runtime: Runtime, name: string, flags: MineFlags): Promise<number> {
  const suite = loadSuite(name)
  const tasks = heldInTasks(suite)
  const harness = loadHarness(runtime, flags.harness)
  const minerHarness = loadHelpers(runtime, flags)['failure-miner']
  const backend = await chooseBackend(runtime, flags, suite, [harness])
  const model = await openModel(runtime, flags)
  const proposer = await openProposer(runtime, flags, model)
  const progress = new TrialProgress()
  const job = { suite, backend, models: [model, proposer], progress }
  const { outcomes, stopped, clusters } = await withRunner(runtime, flags, job, async (runner) => {
    progress.begin(suite.name)
    // The samples of "pawl eval", so that what it ran is not paid for again.
    const batch = await runBatch(runner, repeated({ harness, model }, tasks, `eval/${flags.seed}/0`, flags.repeats))
    progress.begin('labels')
    const miner = new Miner(flags.labels ? { runner, harness: minerHarness, model: proposer } : undefined, flags.seed)
    return { ...batch, clusters: await miner.clusters(evidenceOf(runner, batch.outcomes)) }
  })
  const counts = countsOf(tally(tasks, outcomes).tasks)
  if (flags.json) {
    const subject = { suite: suite.name, harness: harness.hash, model: model.id }
    printJson({ ...subject, ...counts, stopped: stopped?.message, clusters: clusters.map(clusterJson) })
  } else {
    const heading = lines(
      `\n${harness.name} failed ${counts.failed} of ${counted(counts.passed + counts.failed, 'held-in trial')}.`,
      counts.errors > 0 && `${counts.errors} more ended in an error, and are not mined.`,
      stopped && `Not every trial was run: ${stopped.message}.`,
      clusters.length > 0 && 'Clusters, as how it ended / what the agent did / what went wrong:',
    )
    print(paragraphs(heading, clustersText(clusters)))
  }
  return counts.errors > 0 ? EXIT.infrastructure : EXIT.success
}

export function addMine(program: Command): void {
  const command = program
    .command('mine')
    .description("group a harness's held-in failures by their cause, and change nothing")
    .argument('<suite>', 'a YAML, CSV or JSON Lines file, or file-ops')
    .option('--harness <harness>', 'a preset, a folder or a hash', 'standard')
    .option('--repeats <n>', 'trials of each task', integer(1, 1000), 1)
    .option('--no-labels', 'group by the log and the verifier alone, and have no model name mistakes')
    .action((suite: string, flags: MineFlags) => withRuntime((runtime) => run(runtime, suite, flags)))
  modelFlags(command)
  proposerFlags(command)
  trialFlags(command)
}
