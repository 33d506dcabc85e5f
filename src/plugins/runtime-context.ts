import { fillTemplate, readPrompt } from '../agent/prompt.js'
import type { Plugin } from '../kernel/plugin.js'

/** Tells the model where and when it works. The date is the session's, so that the prompt stays cacheable. */
export const runtimeContext: Plugin = {
  name: 'runtime-context',
  inject: ['prompt', 'workspace', 'session'],
  apply({ prompt, workspace, session }) {
    const text = fillTemplate(readPrompt('runtime-context'), {
      folder: workspace.root,
      platform: workspace.backend === 'virtual' ? 'a simulated bash with the common Unix tools' : process.platform,
      date: session.header.createdAt.slice(0, 10),
    })
    prompt.add({ name: 'runtime-context', text })
  },
}
