import { readPrompt } from '../agent/prompt.js'
import type { Plugin } from '../kernel/plugin.js'

/** Gives each command a new shell, as many harnesses do. */
export const freshShell: Plugin = {
  name: 'fresh-shell',
  inject: ['hooks', 'workspace', 'prompt'],
  apply({ hooks, workspace, prompt }) {
    prompt.add({ name: 'fresh-shell', text: readPrompt('fresh-shell') })
    hooks.on('tool', async ({ call }, next) => {
      const result = await next()
      if (call.name === 'bash') await workspace.stopShell()
      return result
    })
  },
}
