import type { Command } from 'commander'
import { loadSuite } from '../../eval/suite/suite.js'
import { conductCampaign } from '../campaign.js'
import { type CampaignFlags, campaignFlags } from '../campaign-flags.js'
import { SUITE_HELP } from '../flags.js'
import { EXIT, type Runtime, withRuntime } from '../runtime.js'

async function run(runtime: Runtime, name: string | undefined, flags: CampaignFlags): Promise<number> {
  const { improved, sealed } = await conductCampaign(runtime, name === undefined ? undefined : loadSuite(name), flags)
  if (sealed && sealed.before.errors + sealed.after.errors > 0) return EXIT.infrastructure
  return improved ? EXIT.success : EXIT.negative
}

export function addEvolve(program: Command): void {
  const command = program
    .command('evolve')
    .argument('[suite]', `${SUITE_HELP}; only the method rho can do without`)
    .description('improve a harness from its failures on a suite, keeping only edits that help')
    .option('--out <folder>', "where to write the resulting harness (default: the campaign's folder)")
    .option('--report <file>', "where to write the HTML report (default: the campaign's folder)")
    .action((suite: string | undefined, flags: CampaignFlags) => withRuntime((runtime) => run(runtime, suite, flags)))
  campaignFlags(command)
}
