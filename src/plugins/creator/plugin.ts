import { posix } from 'node:path'
import { z } from 'zod'
import { defineTool } from '../../agent/tools.js'
import type { Context, Plugin } from '../../kernel/plugin.js'
import { shellWord } from '../../kernel/text.js'
import { hasStarted, statusText } from '../dynamic/history.js'
import { addWorkspaceTool, pathArgument, WORKSPACE_SERVICES } from '../tools/workspace-tool.js'
import { everywhere } from './everywhere.js'
import { inspectTool } from './inspect.js'

const name = z.string().regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'should be up to 64 letters, digits, "_" and "-"')
const version = z.number().int().min(0).optional()
const inAll = z.boolean().optional().describe("Also in the user's other open sessions, if they approve")

function addLifecycleTools(ctx: Context): void {
  const { tools, dynamic } = ctx
  tools.add(
    defineTool({
      name: 'cordis_define',
      description:
        "Store a new version of a plugin, after a syntax check. It does not run yet. Load the skill 'writing-plugins' first.",
      parameters: z.object({ name, code: z.string().describe('One whole TypeScript file') }),
      run: async ({ name, code }) =>
        `Defined ${name}, version ${await dynamic.define(name, code)}. cordis_run starts it.`,
    }),
  )
  tools.add(
    defineTool({
      name: 'cordis_run',
      description:
        'Start a version of a plugin, by default the newest. This also updates, restarts or rolls back. If it fails, what ran before goes on.',
      parameters: z.object({ name, version, everywhere: inAll }),
      async run(input, context) {
        const status = await dynamic.run(input.name, input.version)
        if (!hasStarted(status)) return { content: `Not started. ${statusText(status)}`, isError: true }
        const source = dynamic.sourceOf(input.name)
        const elsewhere =
          input.everywhere &&
          (await everywhere(
            ctx,
            context,
            (sessions) => `${source}\nRun this plugin, ${input.name}, in ${sessions} too?`,
            async (plugins) => plugins.run(input.name, await plugins.define(input.name, source)),
          ))
        return [`${statusText(status)}. It takes effect with your next step.`, elsewhere].filter(Boolean).join('\n')
      },
    }),
  )
  tools.add(
    defineTool({
      name: 'cordis_stop',
      description: 'Stop a plugin, and keep its versions.',
      parameters: z.object({ name, everywhere: inAll }),
      async run(input, context) {
        const status = await dynamic.stop(input.name)
        const elsewhere =
          input.everywhere &&
          (await everywhere(
            ctx,
            context,
            (sessions) => `Stop the plugin ${input.name} in ${sessions} too?`,
            async (plugins) =>
              plugins.list().some((one) => one.name === input.name) ? plugins.stop(input.name) : undefined,
          ))
        return [statusText(status), elsewhere].filter(Boolean).join('\n')
      },
    }),
  )
  tools.add(
    defineTool({
      name: 'cordis_undefine',
      description: 'Stop a plugin, and forget all its versions.',
      parameters: z.object({ name }),
      run: ({ name }) => dynamic.undefine(name).then(() => `${name} is undefined.`),
    }),
  )
}

function addSaveTool(ctx: Context): void {
  addWorkspaceTool(ctx, {
    name: 'cordis_save',
    description:
      'Write the version of a plugin that last started into a harness folder. A new folder extends standard.',
    parameters: z.object({ name, folder: pathArgument }),
    async run({ name, folder }, { files }) {
      const source = ctx.dynamic.sourceOf(name)
      const { current } = ctx.dynamic.list().find((plugin) => plugin.name === name) ?? {}
      if (current === undefined) throw new Error(`No version of ${name} has started yet. Run one first.`)
      const isNew = !(await files.kind(folder)) || (await files.list(folder)).length === 0
      if (isNew) await files.write(posix.join(folder, 'harness.yaml'), 'version: 1\nextends: standard\n')
      const path = posix.join(folder, ctx.dynamic.fileOf(name))
      await files.write(path, source)
      const candidate = shellWord(/^[./]/.test(folder) ? folder : `./${folder}`)
      const gate = `pawl gate SUITE --incumbent ${isNew ? 'standard' : 'EARLIER'} --candidate ${candidate}`
      return `Saved version ${current} as ${path}. The user can prove that it helps with: ${gate}`
    },
  })
}

/** Tools with which an agent writes and swaps its own plugins. */
export const creator: Plugin = {
  name: 'creator',
  inject: [...WORKSPACE_SERVICES, 'dynamic', 'hooks', 'session', 'liveSessions'],
  apply(ctx) {
    ctx.tools.add(inspectTool(ctx))
    addLifecycleTools(ctx)
    addSaveTool(ctx)
  },
}
