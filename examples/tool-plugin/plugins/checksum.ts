import { createHash } from 'node:crypto'
import { definePlugin, defineTool, z } from 'pawl'

export default definePlugin({
  name: 'checksum',
  inject: ['tools', 'workspace'],
  apply({ tools, workspace }): void {
    tools.add(
      defineTool({
        name: 'checksum',
        description: "Give a file's SHA-256.",
        parameters: z.object({ path: z.string() }),
        parallel: true,
        async run({ path }): Promise<string> {
          const bytes = await workspace.files.read(path)
          return createHash('sha256').update(bytes).digest('hex')
        },
      }),
    )
  },
})
