import type { Prefill } from '../../session/messages.js'

export interface Reading {
  content: string
  reasoning: string
  calls: { name: string; arguments: string }[]
  /** Whether the prefill's stop was reached. */
  stopped: boolean
}

export interface Expectation {
  prefill?: Prefill
  tools: boolean
}

const CALL = /<tool_call>(.*?)(?:<\/tool_call>|$)/gs

/**
 * Reads what a model has written. Until `ended`, it holds back whatever may yet turn out to be a tag,
 * so that `content` and `reasoning` only ever grow.
 */
export function readReply(written: string, { prefill, tools }: Expectation, ended: boolean): Reading {
  if (prefill) {
    const at = prefill.stop ? written.indexOf(prefill.stop) : -1
    const added = at < 0 ? written : written.slice(0, at + prefill.stop.length)
    return { content: prefill.text + added, reasoning: '', calls: [], stopped: at >= 0 }
  }
  const settled = ended ? written : withoutOpenTag(written)
  const [thought = '', reasoning = ''] = /^\s*<think>(.*?)(?:<\/think>|$)/s.exec(settled) ?? []
  const answer = settled.slice(thought.length)
  return {
    content: (tools ? answer.replace(CALL, '') : answer).trim(),
    reasoning: reasoning.trim(),
    calls: tools ? [...answer.matchAll(CALL)].map(([, body = '']) => readCall(body.trim())) : [],
    stopped: false,
  }
}

function withoutOpenTag(text: string): string {
  return text.replace(/<\/?[a-z_]*$/, '')
}

function readCall(body: string): Reading['calls'][number] {
  try {
    const { name, arguments: given = {} } = JSON.parse(body)
    return { name: String(name ?? ''), arguments: typeof given === 'string' ? given : JSON.stringify(given) }
  } catch {
    // The agent tells the model what is wrong with a broken call, so it is passed on.
    const name = /"name"\s*:\s*"([^"]*)"/.exec(body)?.[1] ?? ''
    return { name, arguments: /"arguments"\s*:\s*(.+)/s.exec(body)?.[1] ?? body }
  }
}
