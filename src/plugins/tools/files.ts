import { z } from 'zod'
import type { Plugin } from '../../kernel/plugin.js'
import { outputRoom } from '../../sandbox/output.js'
import { editText, linesOf, listFolder, MAX_PAGE_BYTES, readLines, writeText } from './file-actions.js'
import { addWorkspaceTool, pathArgument as path, WORKSPACE_SERVICES, workspaceTool } from './workspace-tool.js'

const lineCount = z.number().int().min(1).max(1_000_000_000)

const readSchema = z.object({
  path,
  offset: lineCount.optional().describe('The first line, from 1'),
  limit: lineCount.optional().describe('How many lines'),
})

export const read: Plugin = {
  name: 'read',
  inject: [...WORKSPACE_SERVICES, 'model'],
  apply: (ctx) =>
    addWorkspaceTool(ctx, {
      name: 'read',
      description: 'Read a text file. A long one comes in parts.',
      parameters: readSchema,
      parallel: true,
      async run({ path, offset = 1, limit }, { files }, { depth }) {
        if (depth > 0)
          return (await linesOf(files, path))
            .slice(offset - 1)
            .slice(0, limit)
            .join('')
        return readLines(files, path, offset, limit, outputRoom(ctx.model.contextWindow, MAX_PAGE_BYTES))
      },
    }),
}

export const write: Plugin = workspaceTool({
  name: 'write',
  description: 'Create or overwrite a file with exactly this content. Missing folders are made.',
  parameters: z.object({ path, content: z.string() }),
  run: (input, { files }) => writeText(files, input.path, input.content),
})

export const edit: Plugin = workspaceTool({
  name: 'edit',
  description: 'Replace old_string with new_string in a file. It must occur exactly once, unless replace_all is set.',
  parameters: z.object({
    path,
    old_string: z.string().min(1),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  run: (input, { files }) => editText(files, input.path, input.old_string, input.new_string, input.replace_all),
})

export const list: Plugin = workspaceTool({
  name: 'list',
  description: 'List a folder. The names of folders end in a slash.',
  parameters: z.object({ path: path.optional() }),
  parallel: true,
  run: (input, { files }, { depth }) => listFolder(files, input.path ?? '.', depth > 0),
})

export const mkdir: Plugin = workspaceTool({
  name: 'mkdir',
  description: 'Make a folder, with any that are missing above it.',
  parameters: z.object({ path }),
  async run(input, { files }) {
    await files.makeFolder(input.path)
    return `Made ${input.path}.`
  },
})

export const remove: Plugin = workspaceTool({
  name: 'delete',
  description: 'Delete a file, or a folder with all that it holds.',
  parameters: z.object({ path }),
  async run(input, { files }) {
    await files.remove(input.path)
    return `Deleted ${input.path}.`
  },
})
