import { clusterEdits } from './propose/cluster-edits.js'
import { codingAgent } from './propose/coding-agent.js'
import { examples } from './propose/examples.js'
import { promptRewrites } from './propose/prompt-rewrites.js'
import type { Proposer } from './propose/proposer.js'
import { recombination, trainingPairs } from './propose/recombination.js'
import { rules } from './propose/rules.js'
import { sessionEdits } from './propose/session-edits.js'
import { skillPatches } from './propose/skill-patches.js'
import type { Ratchet } from './ratchet.js'
import { bundles } from './select/bundles.js'
import { each } from './select/each.js'
import { preference } from './select/preference.js'
import type { Selector } from './select/selector.js'

/** A choice of parts for the one campaign loop. */
export interface Method {
  name: string
  /** Each proposes once a round. */
  proposers: Proposer[]
  selector: Selector
  /** Further files for the campaign's folder. */
  artifacts?(ratchet: Ratchet): Record<string, string>
}

/** Examples cost many trials, so they are sought again only after a set of them was kept. */
const examplesWhileTheyHelp: Proposer = {
  ...examples,
  async propose(brief) {
    const last = brief.history.findLast(({ method }) => method === examples.name)
    return last && last.outcome !== 'kept' ? { skipped: 'the last examples were not kept' } : examples.propose(brief)
  },
}

const ALL: Method[] = [
  { name: 'self-harness', proposers: [examplesWhileTheyHelp, clusterEdits], selector: bundles },
  { name: 'rules', proposers: [rules], selector: each },
  { name: 'examples', proposers: [examples], selector: each },
  { name: 'meta-harness', proposers: [codingAgent], selector: bundles },
  { name: 'skillopt', proposers: [skillPatches], selector: each },
  { name: 'rho', proposers: [sessionEdits], selector: preference },
  { name: 'rhi', proposers: [promptRewrites], selector: each },
  {
    name: 'recombine',
    proposers: [recombination],
    selector: bundles,
    artifacts: (ratchet) => ({ 'pairs.jsonl': trainingPairs(ratchet) }),
  },
]

export const methods: ReadonlyMap<string, Method> = new Map(ALL.map((method) => [method.name, method]))

export const DEFAULT_METHOD = 'self-harness'
