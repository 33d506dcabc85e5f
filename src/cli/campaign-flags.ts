import type { Command } from 'commander'
import { gates } from '../evolve/gate/gates.js'
import { methods } from '../evolve/methods/methods.js'
import type { CampaignSpec } from '../evolve/spec.js'
import type { Price } from '../models/model.js'
import {
  type GateFlags,
  gateFlags,
  integer,
  listOf,
  type ModelFlags,
  modelFlags,
  oneOf,
  price,
  type TrialFlags,
  trialFlags,
} from './flags.js'

export interface CampaignFlags extends ModelFlags, TrialFlags, GateFlags {
  harness: string
  method?: (keyof typeof methods)[]
  rounds: number
  repeats: number
  maxExamples: number
  exampleRetries: number
  allowAnswers?: boolean
  retryBaseline: boolean
  proposerModel?: string
  proposerBaseUrl?: string
  proposerContextWindow?: number
  proposerPrice?: Price
  out?: string
  report?: string
}

/** The flags that `evolve` and `plan` share. */
export function campaignFlags(command: Command): void {
  const names = Object.keys(methods)
  command
    .argument('<suite>', 'a YAML, CSV or JSON Lines file, or file-ops')
    .option('--harness <harness>', 'where to start: a preset, a folder or a hash', 'standard')
    .option('--method <names>', `one or more of ${names.join(', ')} (default: all)`, listOf(oneOf(names)))
    .option('--rounds <n>', 'how often each method proposes', integer(1, 1000), 3)
    .option('--repeats <n>', 'trials of each sealed task', integer(1, 1000), 1)
    .option('--max-examples <n>', 'the most examples that one edit adds', integer(1, 200), 12)
    .option('--example-retries <n>', 'tries of a failed task in search of an example', integer(0, 20), 3)
    .option('--allow-answers', "let held-in tasks' own answers and solutions become examples")
    .option('--no-retry-baseline', 'do not score the start harness with retries at equal cost')
  gateFlags(command)
  modelFlags(command)
  command
    .option('--proposer-model <id>', 'a stronger model that writes the rules and makes the retries')
    .option('--proposer-base-url <url>', 'its server (default: --base-url, if the provider is the same)')
    .option('--proposer-context-window <tokens>', 'its context window', integer(256))
    .option('--proposer-price <in,out[,cached]>', 'its price', price)
  trialFlags(command)
}

export function choicesOf(flags: CampaignFlags): Omit<CampaignSpec, 'start' | 'model' | 'proposer'> {
  const { rounds, seed, repeats, maxExamples, exampleRetries, retryBaseline, maxTokenRatio } = flags
  return {
    methods: flags.method?.map((name) => methods[name]) ?? Object.values(methods),
    gate: { name: flags.gate, decide: gates[flags.gate] },
    allowAnswers: flags.allowAnswers ?? false,
    ...{ rounds, seed, repeats, maxExamples, exampleRetries, retryBaseline, maxTokenRatio },
  }
}
