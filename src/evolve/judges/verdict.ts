// A model's verdict on one piece of work, and the grader that is made of it.
import { randomInt } from 'node:crypto'
import { z } from 'zod'
import type { Subject } from '../../eval/evaluate.js'
import type { Grader } from '../../eval/runner.js'
import type { JudgeStamp, Trial } from '../../eval/trial.js'
import { PawlError } from '../../kernel/errors.js'
import { hashOf, seedOf } from '../../kernel/hash.js'
import { RecordStore } from '../../kernel/records.js'
import { clip, oneLine } from '../../kernel/text.js'
import type { SessionLog } from '../../session/events.js'
import type { Usage } from '../../session/messages.js'
import { summarise, transcriptOf } from '../../session/turns.js'
import { type Helper, promptOf } from '../ask.js'
import { askForm, type Filled, textField } from '../form.js'
import { describeWork } from '../mine/evidence.js'
import { JUDGE_VERSION, verdictsFolder } from './epochs.js'

/** All that a judge is shown. */
export interface Case {
  prompt: string
  rubric: string
  /** The agent's calls and their results. */
  work?: string
  answer: string
}

export const VERDICTS = ['pass', 'fail'] as const

export interface Verdict {
  reason: string
  verdict: (typeof VERDICTS)[number]
}

type StoredVerdict = Verdict & { session: string; usage: Usage }

const ATTEMPTS = 3
const RETRY_TEMPERATURE = 0.7
const MAX_PART_CHARACTERS = 100_000

/** For each of the task, the work and the answer: about an eighth of the window. */
const roomOf = ({ model }: Subject): number => Math.min(model.contextWindow / 2, MAX_PART_CHARACTERS)

export function askVerdict(
  judge: Helper,
  { prompt, rubric, work, answer }: Case,
  seed: number,
  temperature?: number,
): Promise<Filled<Verdict>> {
  const part = (text = ''): string => clip(text.trim(), roomOf(judge)) || '(nothing)'
  const request = promptOf(judge, 'request', { task: part(prompt), work: part(work), answer: part(answer), rubric })
  const form = z.object({ reason: textField(judge, 160), verdict: z.enum(VERDICTS) })
  return askForm(judge, request, form, seed, { fleeting: true, temperature })
}

function workIn({ events }: SessionLog, trial: Trial, judge: Subject): Pick<Case, 'work' | 'answer'> {
  const transcript = transcriptOf(events).slice(1)
  const last = transcript.at(-1)
  if (last?.role === 'assistant' && !last.toolCalls?.length) transcript.pop()
  return { work: describeWork({ trial, transcript }, roomOf(judge)), answer: summarise(events).answer }
}

/** One judge's verdicts, by the trial that each is about. */
export class Verdicts {
  private readonly store: RecordStore<StoredVerdict>

  constructor(
    home: string,
    private readonly stamp: JudgeStamp,
  ) {
    this.store = new RecordStore(verdictsFolder(home, stamp), JUDGE_VERSION)
  }

  on({ session }: Trial): StoredVerdict | undefined {
    return this.store.get(hashOf(session))
  }

  keep({ session }: Trial, verdict: StoredVerdict): void {
    this.store.put(hashOf(session), verdict)
  }

  applied(trial: Trial, { verdict, reason }: Verdict): Trial {
    const judged = { ...trial, judge: this.stamp }
    if (verdict === 'pass') return judged
    return { ...judged, score: 0, cause: 'rubric not met', failures: [`the judge says: ${oneLine(reason, 400)}`] }
  }
}

/** A reply that is no verdict is an outage: it is neither scored nor stored, so the same command asks again. */
export function graderOf(home: string, stamp: JudgeStamp, subject: Subject): Grader {
  const verdicts = new Verdicts(home, stamp)
  return {
    stamp,
    model: subject.model,
    async grade(runner, { prompt, expect: { rubric = '' } }, trial) {
      const { host, budget } = runner.options
      const stored = verdicts.on(trial)
      if (stored) {
        budget.charge(stored.usage)
        return verdicts.applied(trial, stored)
      }
      const shown = { prompt, rubric, ...workIn(host.sessions.read(trial.session), trial, subject) }
      for (let attempt = 1; ; attempt++) {
        // A greedy judge would give the same nonsense again, on every resume too.
        const [seed, temperature] = attempt === 1 ? [seedOf(shown)] : [randomInt(2 ** 31), RETRY_TEMPERATURE]
        const { value, problem, reply } = await askVerdict({ runner, ...subject }, shown, seed, temperature)
        if (value) {
          verdicts.keep(trial, { ...value, session: reply.session, usage: reply.usage })
          return verdicts.applied(trial, value)
        }
        if (attempt === ATTEMPTS)
          throw new PawlError('infrastructure', `The judge "${stamp.name}" gave no verdict: ${problem}.`)
      }
    },
  }
}
