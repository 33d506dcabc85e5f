import { join } from 'node:path'
import { identityOf, type TrialRunner } from '../eval/runner.js'
import { runTurn } from '../eval/trial.js'
import type { Harness } from '../harness/harness.js'
import { hashOf } from '../kernel/hash.js'
import { RecordStore } from '../kernel/records.js'
import type { Model } from '../models/model.js'
import type { Usage } from '../session/messages.js'

export interface Question {
  harness: Harness
  model: Model
  prompt: string
  seed: number
  /** For an embedded model, which is slow and may not know when to stop. A hosted one needs room to reason. */
  shortReplyTokens: number
}

export interface ProposerReply {
  answer: string
  /** Whether the reply ended by itself, and was not cut off. */
  whole: boolean
  session: string
  usage: Usage
}

const REPLY_VERSION = 1

/** Puts a question to a proposer's harness, in a logged session. The reply is stored, so a resumed campaign gets it again. */
export async function askProposer(runner: TrialRunner, question: Question): Promise<ProposerReply> {
  const { harness, model, prompt, seed, shortReplyTokens } = question
  const { host, home, backend, budget } = runner.options
  const { signal } = runner
  signal.throwIfAborted()
  const store = new RecordStore<ProposerReply>(join(home, 'replies'), REPLY_VERSION)
  const key = hashOf({ harness: harness.hash, model: identityOf(model), prompt, seed })
  const stored = store.get(key)
  if (stored) {
    budget.charge(stored.usage)
    return stored
  }
  const workspace = await backend.open({ network: false, hidden: [home, runner.options.suite.path] })
  try {
    const session = host.sessions.create({ kind: 'proposer', title: harness.name })
    const settings = model.embedded ? { seed, maxOutputTokens: shortReplyTokens } : {}
    const { answer, status, usage } = await runTurn(
      host,
      { harness, model, workspace, session, settings },
      prompt,
      budget,
      signal,
    )
    const reply = { answer, whole: status === 'completed', session: session.header.id, usage }
    store.put(key, reply)
    return reply
  } finally {
    await workspace.close()
  }
}
