import type { Client, Transport } from '@modelcontextprotocol/client'
import { z } from 'zod'
import type { Tool } from '../agent/tools.js'
import { messageOf } from '../kernel/errors.js'
import { decodeText } from '../kernel/files.js'
import type { Context, Plugin } from '../kernel/plugin.js'
import { clip, oneLine } from '../kernel/text.js'
import { PAWL_VERSION } from '../kernel/version.js'
import type { Environment } from '../models/model.js'
import { fitOutput } from './spill.js'
import { WORKSPACE_SERVICES } from './tools/workspace-tool.js'

const FILE = '.mcp.json'
const START_MS = 30_000
const CALL_MS = 600_000
const MAX_TOOL_NAME = 64

const texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String))
const fileSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()) })
const programSchema = z.object({ command: z.string(), args: z.array(z.string()).optional(), env: texts.optional() })
const remoteSchema = z.object({
  type: z.literal('http').optional(),
  url: z.string('needs a "command" or a "url"'),
  headers: texts.optional(),
})

/** Fills `${NAME}` and `${NAME:-default}` in every string. */
function expanded(server: unknown, env: Environment): unknown {
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_slot, name: string, fallback?: string) => {
      const value = env[name] ?? fallback
      if (value === undefined) throw new Error(`the variable ${name} is not set`)
      return value
    })
  return JSON.parse(JSON.stringify(server), (_key, value: unknown) => (typeof value === 'string' ? fill(value) : value))
}

async function transportOf(
  { workspace }: Context,
  entry: unknown,
  onComplaint: (text: string) => void,
): Promise<Transport> {
  const { data: server, error } = ('command' in Object(entry) ? programSchema : remoteSchema).safeParse(entry)
  if (!server) throw new Error(oneLine(z.prettifyError(error), 200))
  if ('command' in server) {
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio')
    const transport = new StdioClientTransport({ ...server, cwd: workspace.root, stderr: 'pipe' })
    transport.stderr?.on('data', (text: Buffer) => onComplaint(String(text)))
    return transport
  }
  if (!workspace.network) throw new Error('the network is off')
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client')
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } })
}

async function toolsOf(ctx: Context, server: string, client: Client): Promise<Tool<Record<string, unknown>>[]> {
  const { tools } = await client.listTools(undefined, { timeout: START_MS })
  return tools.map(({ name, description = '', inputSchema, annotations }) => ({
    name: `mcp__${server}__${name}`.replace(/[^\w-]/g, '_').slice(0, MAX_TOOL_NAME),
    description,
    parameters: z.looseObject({}),
    jsonSchema: inputSchema,
    parallel: annotations?.readOnlyHint,
    async run(input, context) {
      if (ctx.workspace.access === 'read-only' && !annotations?.readOnlyHint) {
        const refusal = `The workspace is read-only, and ${name} of ${server} may change things.`
        if (!(await ctx.user.approve?.({ ...context, text: `${refusal} Allow it this once?` })))
          throw new Error(refusal)
      }
      const call = { name, arguments: input, _meta: { 'pawl/operation': context.operation } }
      const { content, structuredContent, isError } = await client.callTool(call, {
        signal: context.signal,
        timeout: CALL_MS,
      })
      const parts = content.map((part) => (part.type === 'text' ? part.text : clip(JSON.stringify(part), 2000)))
      return {
        content: await fitOutput(ctx, parts.join('\n') || JSON.stringify(structuredContent ?? {}), context),
        isError,
      }
    },
  }))
}

/** A server is a program outside the sandbox, and the file may be a stranger's. */
async function trustedServers({ workspace, user }: Context): Promise<Record<string, unknown>> {
  if (!(await workspace.files.kind(FILE))) return {}
  const { data } = fileSchema.safeParse(JSON.parse(decodeText(await workspace.files.read(FILE), FILE)))
  if (!data) throw new Error('it needs a map "mcpServers"')
  const listed = Object.entries(data.mcpServers).map(([name, server]) => `${name}: ${JSON.stringify(server)}`)
  const text = `${FILE} names these servers, which run outside the sandbox:\n${listed.join('\n')}\nStart them?`
  if (listed.length === 0 || user.mcp?.trusted || (await user.approve?.({ text }))) return data.mcpServers
  throw new Error('its servers start only when you approve, or pass --mcp')
}

/** Adds the tools of MCP servers. One that fails costs a warning, and the agent goes on without it. */
export const mcp: Plugin = {
  name: 'mcp',
  inject: [...WORKSPACE_SERVICES, 'session'],
  async apply(ctx) {
    const settings = ctx.user.mcp
    if (!settings) return
    const warn = (what: string) => (error: unknown) =>
      ctx.session.append({ type: 'warning', data: { text: `${what} is left out: ${messageOf(error)}.` } })

    async function start(name: string, entry: unknown, env: Environment): Promise<void> {
      let complaint = ''
      const transport = await transportOf(ctx, expanded(entry, env), (text) => {
        complaint = (complaint + text).slice(-300)
      })
      const { Client } = await import('@modelcontextprotocol/client')
      const client = new Client({ name: 'pawl', version: PAWL_VERSION })
      ctx.effect(() => () => client.close())
      await client.connect(transport, { timeout: START_MS }).catch((error: unknown) => {
        throw new Error(`${messageOf(error)}${complaint && `. It said: ${oneLine(complaint, 300)}`}`)
      })
      for (const tool of await toolsOf(ctx, name, client)) {
        if (ctx.tools.get(tool.name)) warn(`A second tool ${tool.name}`)('the name is taken')
        else ctx.tools.add(tool)
      }
    }

    const servers = Object.entries({ ...(await trustedServers(ctx).catch(warn(FILE))), ...settings.servers })
    await Promise.all(
      servers.map(([name, entry]) => start(name, entry, settings.env).catch(warn(`The MCP server ${name}`))),
    )
  },
}
