import { z } from 'zod'
import { messageOf } from '../kernel/errors.js'
import { type Plugin, Registry, servicePlugin } from '../kernel/plugin.js'
import { clip } from '../kernel/text.js'
import { ModelError } from '../models/model.js'
import type { Image, ToolCall, ToolSpec } from '../session/messages.js'
import type { Turn } from './turn.js'

export interface ToolResult {
  content: string
  isError?: boolean
  images?: Image[]
}

export interface CallContext {
  turn: Turn
  call: ToolCall
  signal: AbortSignal
  /** Names this one run of the call, and is on disk before it starts. It can serve as an idempotency key. */
  operation: string
}

export interface Tool<Input = unknown> {
  name: string
  description: string
  parameters: z.ZodType<Input>
  /** What the model is shown in place of `parameters`, for a tool that checks its own input. */
  jsonSchema?: ToolSpec['parameters']
  /** It changes nothing, so it may run beside other such calls. */
  parallel?: boolean
  /** What it throws goes to the model as an error result, except a model's outage, which ends the turn. */
  run(input: Input, context: CallContext): string | ToolResult | Promise<string | ToolResult>
}

const MAX_RESULT_CHARACTERS = 100_000

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool
}

const schemas = new WeakMap<z.ZodType, ToolSpec['parameters']>()

function jsonSchemaOf(parameters: z.ZodType): ToolSpec['parameters'] {
  const { $schema: _dialect, ...schema } = schemas.get(parameters) ?? z.toJSONSchema(parameters, { io: 'input' })
  schemas.set(parameters, schema)
  return schema
}

/** The tools of one agent. */
export class Tools extends Registry<Tool> {
  /** Sorted, so that the request's prefix does not depend on the order in which plugins started. */
  specs(descriptions: Record<string, string> = {}): ToolSpec[] {
    return this.list()
      .map(({ name, description, parameters, jsonSchema }) => ({
        name,
        description: descriptions[name] ?? description,
        parameters: jsonSchema ?? jsonSchemaOf(parameters),
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  async execute(context: CallContext): Promise<ToolResult> {
    const { call } = context
    try {
      const tool = this.get(call.name)
      if (!tool) {
        const names = this.list().map(({ name }) => name)
        throw new Error(`There is no tool "${call.name}". You have: ${names.join(', ') || 'none'}.`)
      }
      const input = tool.parameters.safeParse(call.arguments)
      if (!input.success) throw new Error(`Invalid arguments for ${call.name}:\n${z.prettifyError(input.error)}`)
      const output = await tool.run(input.data, context)
      const result = typeof output === 'string' ? { content: output } : output
      if (typeof result?.content !== 'string') throw new Error(`The tool "${call.name}" ran, but returned no text.`)
      return { ...result, content: clip(result.content, MAX_RESULT_CHARACTERS) }
    } catch (error) {
      if (error instanceof ModelError) throw error
      return { content: messageOf(error), isError: true }
    }
  }
}

declare module '../kernel/plugin.js' {
  interface Services {
    tools: Tools
  }
}

export const tools: Plugin = servicePlugin('tools', (ctx, name) => new Tools(ctx, name))
