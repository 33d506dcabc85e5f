import type {
  JSONObject,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider'
import type { Attachments } from '../../session/attachments.js'
import type { AssistantMessage, Image, Message, Request } from '../../session/messages.js'
import { detailsToReplay } from './reasoning-details.js'
import type { Vendor } from './vendors.js'

const CACHE_BREAKPOINT: SharedV3ProviderOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** A request in the SDK's terms. */
export function callOptionsOf(
  { model, system, tools, messages }: Request,
  vendor: Vendor,
  attachments?: Attachments,
): LanguageModelV3CallOptions {
  const history = vendor.sdk === 'anthropic' ? messages.flatMap(withoutBlanks) : messages
  const prompt: LanguageModelV3Message[] = []
  const images: Image[] = []
  for (const [index, message] of history.entries()) {
    prompt.push(sdkMessageOf(message, vendor))
    if (message.role === 'tool' && message.images) images.push(...message.images)
    if (images.length > 0 && history[index + 1]?.role !== 'tool')
      prompt.push(imageMessage(images.splice(0), attachments))
  }
  if (system) prompt.unshift({ role: 'system', content: system })
  return {
    prompt: vendor.sdk === 'anthropic' ? withCacheBreakpoints(prompt) : prompt,
    tools: tools.map(({ name, description, parameters }) => {
      return { type: 'function', name, description, inputSchema: parameters }
    }),
    temperature: model.temperature,
    maxOutputTokens: model.maxOutputTokens,
    seed: model.seed,
    ...(vendor.takesSchema && model.replySchema && { responseFormat: { type: 'json', schema: model.replySchema } }),
    includeRawChunks: vendor.hasReasoningDetails,
  }
}

/** Chat completions take no image in a result, so they follow the step's last one. */
function imageMessage(images: Image[], attachments?: Attachments): LanguageModelV3Message {
  const content = images.map(({ hash, mediaType }) => {
    const data = attachments?.get(hash)
    return data ? ({ type: 'file', data, mediaType } as const) : ({ type: 'text', text: '[image deleted]' } as const)
  })
  return { role: 'user', content }
}

function sdkMessageOf(message: Message, vendor: Vendor): LanguageModelV3Message {
  if (message.role === 'user') return { role: 'user', content: [{ type: 'text', text: message.content }] }
  if (message.role === 'tool') {
    const { callId: toolCallId, name: toolName, content: value, isError } = message
    const output = { type: isError ? 'error-text' : 'text', value } as const
    return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] }
  }
  const { reasoning = [], content, toolCalls = [] } = message
  return {
    role: 'assistant',
    content: [
      ...reasoning.map(({ text, metadata }) => {
        return { type: 'reasoning', text, providerOptions: metadata as SharedV3ProviderOptions } as const
      }),
      ...(content ? [{ type: 'text', text: content } as const] : []),
      ...toolCalls.map(({ id, name, arguments: input }) => {
        return { type: 'tool-call', toolCallId: id, toolName: name, input } as const
      }),
    ],
    providerOptions: { openaiCompatible: wireFieldsOf(message, vendor) },
  }
}

/** Fields that replace the SDK's own in a chat-completions message. Beside calls it would send null as the content. */
function wireFieldsOf({ content, reasoning = [] }: AssistantMessage, vendor: Vendor): JSONObject {
  return {
    content,
    ...(vendor.needsReasoningField && { reasoning_content: reasoning.map(({ text }) => text).join('') }),
    ...(vendor.hasReasoningDetails && { reasoning_details: detailsToReplay(reasoning) }),
  }
}

/** Anthropic refuses blank text, and an assistant message with nothing to say or call. */
function withoutBlanks(message: Message): Message[] {
  if (message.role !== 'assistant' || message.content.trim()) return [message]
  return message.toolCalls?.length ? [{ ...message, content: '' }] : []
}

/**
 * Marks the system prompt, which sessions share; the end, which the next request reads; and the previous request's
 * end, because Anthropic looks only about 20 blocks back from a mark and one batch of calls can be longer.
 */
function withCacheBreakpoints(prompt: LanguageModelV3Message[]): LanguageModelV3Message[] {
  const previousEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1
  return prompt.map((message, at) => {
    const marked = message.role === 'system' || at === previousEnd || at === prompt.length - 1
    return marked ? { ...message, providerOptions: CACHE_BREAKPOINT } : message
  })
}
