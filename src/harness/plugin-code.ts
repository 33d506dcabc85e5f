import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { compileFunction } from 'node:vm'
import * as zod from 'zod'
import { messageOf, PawlError } from '../kernel/errors.js'
import type { Plugin } from '../kernel/plugin.js'
import * as api from '../plugins/api.js'
import { ownPlugins } from './choices.js'
import { type Harness, textOf } from './harness.js'

const PROVIDED: Record<string, unknown> = { pawl: api, zod }

/** Runs the text that was hashed, and not the file, which may have changed since. */
async function evaluate(source: string, file: string): Promise<Partial<Plugin> | undefined> {
  const { transform } = await import('sucrase')
  const { code } = transform(source, { transforms: ['typescript', 'imports'] })
  const require = (specifier: string): unknown => {
    if (/^[./]/.test(specifier)) throw new Error(`it imports "${specifier}", but a plugin is one file`)
    return PROVIDED[specifier] ?? createRequire(file)(specifier)
  }
  const exports: Partial<Plugin> & { default?: Partial<Plugin> } = {}
  compileFunction(code, ['exports', 'require'], { filename: file })(exports, require)
  return exports.default ?? exports
}

async function loadPlugin(harness: Harness, name: string, path: string): Promise<Plugin> {
  const file = resolve(harness.sources.get(path) ?? '', path)
  try {
    const plugin = await evaluate(textOf(harness, path), file)
    if (typeof plugin !== 'object' || typeof plugin.apply !== 'function') {
      throw new Error('it should "export default definePlugin({ name, inject, apply })"')
    }
    return { ...plugin, name: plugin.name ?? name, apply: plugin.apply }
  } catch (error) {
    const line = (error as { loc?: { line: number } } | undefined)?.loc?.line
    throw new PawlError('input', `${file}${line ? `:${line}` : ''}: cannot load this plugin: ${messageOf(error)}`)
  }
}

/** The plugins in a harness's `plugins` folder. Each agent gets its own copy, so trials share no state. */
export function loadOwnPlugins(harness: Harness): Promise<Plugin[]> {
  return Promise.all([...ownPlugins(harness)].map(([name, path]) => loadPlugin(harness, name, path)))
}
