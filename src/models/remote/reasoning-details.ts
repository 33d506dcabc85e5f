import type { JSONObject } from '@ai-sdk/provider'
import { z } from 'zod'
import type { Reasoning } from '../../session/messages.js'

// OpenRouter passes on a model's signed or encrypted reasoning as `reasoning_details`, which the SDK does not read.

const Detail = z.looseObject({ type: z.string(), text: z.string().nullish(), summary: z.string().nullish() })
export type Detail = z.infer<typeof Detail>

const ChunkWithDetails = z.object({
  choices: z.tuple([z.object({ delta: z.object({ reasoning_details: z.array(Detail) }) })]),
})

/** Adds a chunk's details. A block of text comes in pieces, its signature last, and must go back whole. */
export function collectDetails(details: Detail[], chunk: unknown): void {
  for (const piece of ChunkWithDetails.safeParse(chunk).data?.choices[0].delta.reasoning_details ?? []) {
    const last = details.at(-1)
    const continues = last?.type === piece.type && last.index === piece.index && !last.signature
    if (!continues || piece.type === 'reasoning.encrypted') {
      details.push(piece)
      continue
    }
    const field = piece.type === 'reasoning.summary' ? 'summary' : 'text'
    Object.assign(last, piece, { [field]: (last[field] ?? '') + (piece[field] ?? '') })
  }
}

export function withDetails(reasoning: Reasoning[], details: Detail[]): Reasoning[] {
  if (details.length === 0) return reasoning
  return [{ text: reasoning.map(({ text }) => text).join(''), metadata: { openrouter: { details } } }]
}

export function detailsToReplay([reasoning]: Reasoning[]): JSONObject[] | undefined {
  return (reasoning?.metadata?.openrouter as { details: JSONObject[] } | undefined)?.details
}
