import { hashOf } from '../kernel/hash.js'
import { type Context, type Plugin, provide } from '../kernel/plugin.js'
import { counted } from '../kernel/text.js'
import { CappedOutput, MAX_OUTPUT_CHARACTERS, outputRoom } from '../sandbox/output.js'
import { aside } from './tools/workspace-tool.js'

export const MAX_SPILL_CHARACTERS = 8_000_000
const FOLDER = '.pawl-output'

declare module '../kernel/plugin.js' {
  interface Services {
    spill: { fit(text: string): Promise<string> }
  }
}

/** A long text's start and end and, where the harness has `spill`, the name of a file with all of it. Code gets it whole. */
export async function fitOutput(ctx: Context, text: string, { depth } = { depth: 0 }): Promise<string> {
  if (depth > 0) return text
  return (await ctx.get('spill')?.fit(text)) ?? new CappedOutput().add(text).toString()
}

/** The files are in the workspace, where both the shell and the file tools reach, and go when the agent does. */
export const spill: Plugin = {
  name: 'spill',
  inject: ['workspace', 'session', 'model'],
  provide: ['spill'],
  apply(ctx) {
    const { workspace, session, model } = ctx
    const most = outputRoom(model.contextWindow, MAX_OUTPUT_CHARACTERS)
    const own = `${FOLDER}/${session.header.id}`
    let spilled = false

    async function fit(text: string): Promise<string> {
      const over = Buffer.byteLength(text) / most
      if (over <= 1) return text
      spilled = true
      const short = new CappedOutput(text.length / over).add(text).toString()
      const path = `${own}/${hashOf(text).slice(0, 8)}.txt`
      try {
        await workspace.files.write(`${own}/.gitignore`, '*\n')
        await workspace.files.write(path, text)
      } catch {
        // A read-only workspace has no place for it.
        return short
      }
      return `${short.trimEnd()}\n[All ${counted(text.length, 'character')} are in ${path}, until Pawl exits.]`
    }

    const tidy = (): Promise<void> =>
      aside(workspace, 'workspace-write', async ({ files }) => {
        await files.remove(own)
        if ((await files.list(FOLDER)).length === 0) await files.remove(FOLDER)
      })

    provide(ctx, 'spill', { fit }, () => (spilled ? tidy().catch(() => {}) : undefined))
  },
}
