import { fillTemplate, readPrompt } from '../../agent/prompt.js'
import { messageOf } from '../../kernel/errors.js'
import { checkerFor } from '../../kernel/json-schema.js'
import type { Plugin } from '../../kernel/plugin.js'
import { lastTurn, summarise } from '../../session/turns.js'

const MOST_CORRECTIONS = 2

/** Has an agent end on JSON that fits a schema. */
export class CheckedReply {
  private readonly check: (value: unknown) => string | undefined

  constructor(private readonly schema: Record<string, unknown>) {
    this.check = checkerFor(schema)
  }

  get instruction(): string {
    return fillTemplate(readPrompt('checked-reply'), { schema: JSON.stringify(this.schema) })
  }

  /** For the agent: it is told what is wrong with its reply, and tries again. */
  get plugin(): Plugin {
    let corrections = 0
    return {
      name: 'checked-reply',
      inject: ['hooks', 'session'],
      apply: ({ hooks, session }) =>
        void hooks.on('end', ({ turn }, next) => {
          const { problem } = this.read(summarise(lastTurn(session.events)).answer)
          if (problem && corrections++ < MOST_CORRECTIONS) turn.say(`${problem}\n${this.instruction}`)
          return next()
        }),
    }
  }

  read(answer: string): { value?: unknown; problem?: string } {
    const block = [...answer.matchAll(/^```(?:json)?\s*\n(.*?)^```/gms)].at(-1)?.[1]
    try {
      const value: unknown = JSON.parse(block ?? answer)
      const problem = this.check(value)
      return problem ? { problem: `The reply does not fit the schema:\n${problem}` } : { value }
    } catch (error) {
      return { problem: `The reply is not JSON: ${messageOf(error)}` }
    }
  }
}
