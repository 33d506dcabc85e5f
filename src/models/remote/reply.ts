import { randomUUID } from 'node:crypto'
import type { LanguageModelV3FinishReason, LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider'
import type { Reasoning, Request } from '../../session/messages.js'
import type { GenerateOptions, Reply } from '../model.js'
import type { Endpoint } from './endpoint.js'
import { serverFailure, streamFailure } from './failures.js'
import { collectDetails, type Detail, withDetails } from './reasoning-details.js'

export type ReplyBody = Omit<Reply, 'usage'>

const MAX_REPLY_CHARACTERS = 2_000_000

/** Finish reasons by which OpenRouter and DeepSeek say that they broke off. */
const BROKEN_OFF = ['error', 'insufficient_system_resource']

/** Reads a stream up to its finish event. Without that event nothing counts, since a cut stream still yields calls. */
export async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  endpoint: Endpoint,
  request: Request,
  onDelta: GenerateOptions['onDelta'],
): Promise<{ reply: ReplyBody; reported: LanguageModelV3Usage }> {
  let content = ''
  let size = 0
  const thoughts: Reasoning[] = []
  const details: Detail[] = []
  const calls: Reply['toolCalls'] = []

  for await (const part of stream) {
    size += 'delta' in part ? part.delta.length : 0
    if (size > MAX_REPLY_CHARACTERS) {
      const limit = MAX_REPLY_CHARACTERS.toLocaleString('en')
      throw serverFailure(endpoint, 'rejected', `sent a reply of over ${limit} characters. Limit its output tokens.`)
    }
    switch (part.type) {
      case 'text-delta':
        content += part.delta
        if (part.delta) onDelta?.({ kind: 'text', text: part.delta })
        break
      case 'reasoning-start':
        thoughts.push({ text: '', ...(part.providerMetadata && { metadata: part.providerMetadata }) })
        break
      case 'reasoning-delta': {
        const thought = thoughts.at(-1) as Reasoning
        thought.text += part.delta
        if (part.providerMetadata) thought.metadata = part.providerMetadata
        if (part.delta) onDelta?.({ kind: 'reasoning', text: part.delta })
        break
      }
      case 'raw':
        collectDetails(details, part.rawValue)
        break
      case 'tool-call':
        calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input })
        break
      case 'error':
        throw streamFailure(endpoint, part.error)
      case 'finish': {
        const finish = finishOf(part.finishReason)
        if (!finish) break
        const reply = {
          content,
          reasoning: withDetails(thoughts, details),
          toolCalls: withNewIds(calls, request),
          finish,
        }
        if (isLost(reply, request)) throw serverFailure(endpoint, 'busy', 'sent an empty reply. Try again later.')
        return { reply, reported: part.usage }
      }
    }
  }
  throw streamFailure(endpoint, { message: 'the stream ended early' })
}

function finishOf({ unified, raw }: LanguageModelV3FinishReason): Reply['finish'] | undefined {
  if (!raw || BROKEN_OFF.includes(raw)) return undefined
  if (unified === 'content-filter') return 'refused'
  return unified === 'length' ? 'length' : 'stop'
}

/** An empty reply is a server's hiccup, except after tool results: that is how Anthropic's models say "done". */
function isLost({ content, reasoning, toolCalls, finish }: ReplyBody, { messages }: Request): boolean {
  const empty = !content.trim() && reasoning.length === 0 && toolCalls.length === 0
  return empty && finish === 'stop' && messages.at(-1)?.role !== 'tool'
}

/** Some servers number every reply's calls from zero, and a result must name exactly one call. */
function withNewIds(calls: Reply['toolCalls'], { messages }: Request): Reply['toolCalls'] {
  const taken = new Set(messages.flatMap((message) => (message.role === 'tool' ? [message.callId] : [])))
  return calls.map((call) => {
    const id = taken.has(call.id) ? randomUUID().replaceAll('-', '') : call.id
    taken.add(id)
    return { ...call, id }
  })
}
