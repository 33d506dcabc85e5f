import type { Plugin } from '../kernel/plugin.js'
import { compaction } from './compaction/plugin.js'
import { defaultLoop } from './loops/default.js'
import { oneStepLoop } from './loops/one-step.js'
import { projectInstructions } from './project-instructions.js'
import { runtimeContext } from './runtime-context.js'
import { bash } from './tools/bash.js'
import { editor } from './tools/editor.js'
import { edit, list, mkdir, read, remove, write } from './tools/files.js'

/** What `harness.yaml` can choose by name, under each of its keys. */
export const catalogue: Record<'loop' | 'tools' | 'plugins', Plugin[]> = {
  loop: [defaultLoop, oneStepLoop],
  tools: [bash, read, write, edit, editor, list, mkdir, remove],
  plugins: [runtimeContext, projectInstructions, compaction],
}
