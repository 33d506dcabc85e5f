import type { LanguageModelV3Usage } from '@ai-sdk/provider'
import type { Request, Usage } from '../../session/messages.js'
import type { Price } from '../model.js'
import type { ReplyBody } from './reply.js'
import type { Vendor } from './vendors.js'

interface Exchange {
  request: Request
  reply: ReplyBody
  vendor: Vendor
  price?: Price
}

export const CHARACTERS_PER_TOKEN = 4

/** A count that is missing or zero is estimated, so that token and cost limits hold on every server. */
export function usageOf(reported: LanguageModelV3Usage, { request, reply, vendor, price }: Exchange): Usage {
  const { inputTokens, outputTokens, raw } = reported
  const input = amount(inputTokens.total) || estimatedTokens([request.system, request.tools, request.messages])
  const output = amount(outputTokens.total) || estimatedTokens([reply.content, reply.reasoning, reply.toolCalls])
  // DeepSeek has its own name for cache hits.
  const cached = Math.min(input, amount(inputTokens.cacheRead) || amount(raw?.prompt_cache_hit_tokens) || 0)
  const tokens = { input, cached, output }

  const charged = vendor.reportsCost ? amount(raw?.cost) : undefined
  if (charged !== undefined || !price) return { ...tokens, cost: charged ?? null }
  return { ...tokens, cost: costOf(tokens, inputTokens.cacheWrite ?? 0, vendor, price) }
}

/** `written` is the part of the input that went into the cache. */
export function costOf(
  { input, cached, output }: Omit<Usage, 'cost'>,
  written: number,
  vendor: Vendor,
  price: Price,
): number {
  const surcharge = written * ((vendor.cacheWriteRate ?? 1) - 1)
  const prompt = (input - cached + surcharge) * price.input + cached * (price.cached ?? price.input)
  return (prompt + output * price.output) / 1e6
}

function amount(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 0 ? value : undefined
}

export function estimatedTokens(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN)
}
