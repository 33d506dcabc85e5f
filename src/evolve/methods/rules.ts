import { fillTemplate } from '../../agent/prompt.js'
import { passed } from '../../eval/trial.js'
import { type Harness, textOf } from '../../harness/harness.js'
import { seedOf } from '../../kernel/hash.js'
import { seededRandom, shuffled } from '../../kernel/random.js'
import { clip, wordsOf } from '../../kernel/text.js'
import { describeFailure, type Evidence } from '../mine/evidence.js'
import { askProposer, type ProposerReply } from '../proposer.js'
import type { Brief, Method } from './method.js'

const MAX_WORDS = 40
const ATTEMPTS = 3
/** An embedded model reads slowly, and copies from a long list instead of reflecting on it. */
const MAX_FAILURES_SHOWN = { hosted: 12, embedded: 4 }
const MAX_EVIDENCE_CHARACTERS = 40_000

/** The rule in a reply: its first line of substance, less any label, cut to whole sentences within the limit. */
export function ruleIn({ answer, whole }: Pick<ProposerReply, 'answer' | 'whole'>): string | undefined {
  const lines = answer.split('\n').map((line) => line.replaceAll('**', '').trim())
  const index = lines.findIndex((line) => wordsOf(line).length > 2 && !/^#|^```|:$/.test(line))
  const line = (lines[index] ?? '').replace(/^(?:[-*>•]|\d+[.)])\s+/, '').replace(/^(?:new )?rule(?: \d+)?:\s*/i, '')
  const sentences = line.replace(/^["“]([^"“”]*)["”]$/, '$1').split(/(?<=[.!?])\s+(?=[A-Z])/)
  if (!whole && index === lines.length - 1) sentences.pop()
  while (sentences.join(' ').split(/\s+/).length > MAX_WORDS) sentences.pop()
  return sentences.join(' ') || undefined
}

/** As many failures as fit in about a sixteenth of the proposer's window. */
function failuresToShow({ evidence, proposer, seed }: Brief): { shown: Evidence[]; text: string } {
  const room = Math.min(proposer.contextWindow / 4, MAX_EVIDENCE_CHARACTERS)
  const failures = shuffled(
    evidence.filter(({ trial }) => !passed(trial)),
    seededRandom(seed),
  )
  const shown: Evidence[] = []
  let text = ''
  for (const failure of failures.slice(0, MAX_FAILURES_SHOWN[proposer.embedded ? 'embedded' : 'hosted'])) {
    const longer = `${text}\n\n${describeFailure(failure, room / 5)}`.trim()
    if (shown.length > 0 && longer.length > room) break
    shown.push(failure)
    text = longer
  }
  return { shown, text }
}

function abilitiesOf({ config }: Harness): string {
  const tools = config.tools?.length ? `use ${config.tools.join(', ')}` : 'answer in text'
  return config.loop === 'one-step' ? `${tools}, in a single reply, with no second try.` : `${tools}.`
}

function requestFor(miner: Harness, { incumbent, evidence, refused, proposer }: Brief, failures: string): string {
  const instructions = ['system.md', 'rules.md'].map((file) =>
    clip(textOf(incumbent, file).trim(), proposer.contextWindow / 2),
  )
  const rules = refused.map(({ summary }) => `- ${summary}`).join('\n')
  return fillTemplate(textOf(miner, 'prompts/request.md'), {
    instructions: instructions.filter(Boolean).join('\n') || '(none)',
    abilities: abilitiesOf(incumbent),
    failed: String(evidence.filter(({ trial }) => !passed(trial)).length),
    total: String(evidence.length),
    failures,
    rejected: rules && `${fillTemplate(textOf(miner, 'prompts/rejected.md'), { rules })}\n\n`,
    words: String(MAX_WORDS),
  })
}

/** A miner reads failed trials and writes one general rule. */
export const rules: Method = {
  name: 'rules',
  async propose(brief) {
    const { runner, incumbent, proposer: model } = brief
    const harness = runner.options.host.harnesses.load('rule-miner')
    const { shown, text } = failuresToShow(brief)
    const prompt = requestFor(harness, brief, text)
    const present = textOf(incumbent, 'rules.md').trimEnd()
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const seed = seedOf(brief.seed, attempt)
      const reply = await askProposer(runner, { harness, model, prompt, seed, shortReplyTokens: 2 * MAX_WORDS })
      const rule = ruleIn(reply)
      if (!rule || present.includes(rule) || brief.refused.some(({ summary }) => summary === rule)) continue
      return {
        summary: rule,
        files: { 'rules.md': `${present}\n- ${rule}\n`.trimStart() },
        targets: shown.map(({ task }) => task.id),
        origin: `written by ${model.id} in session ${reply.session}`,
      }
    }
    return { skipped: `${ATTEMPTS} replies held no new rule of at most ${MAX_WORDS} words` }
  },
}
