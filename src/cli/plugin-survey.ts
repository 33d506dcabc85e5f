// The part of `pawl doctor` that starts a harness's plugins, with no model and no log.
import { surveyAgent } from '../harness/mount.js'
import type { PluginState } from '../kernel/boot.js'
import type { Model } from '../models/model.js'
import { lines, table } from '../report/format.js'
import { newHeader } from '../session/records.js'
import { Session } from '../session/session.js'
import { loadHarness, type Runtime } from './runtime.js'

const NO_MODEL: Model = {
  id: 'none',
  origin: '',
  contextWindow: 128_000,
  priced: true,
  embedded: false,
  generate: () => Promise.reject(new Error('"pawl doctor" makes no requests for a plugin.')),
}

export const isWell = ({ state }: PluginState): boolean => state === 'running' || state === 'stopped'

export async function surveyPlugins(
  runtime: Runtime,
  chosen: { harness?: string; session?: string },
): Promise<{ about: string; plugins: PluginState[] }> {
  const { host } = runtime
  const events = chosen.session === undefined ? [] : host.sessions.read(chosen.session).events
  const last = events.findLast((event) => event.type === 'turn/start')?.data.harness
  const harness = loadHarness(runtime, chosen.harness ?? last?.hash ?? 'standard')
  const session = new Session({ header: newHeader({ kind: 'replay', title: '' }), events }, { append() {}, close() {} })
  const backend = await host.sandboxes.choose({ requested: 'virtual', needsShell: false })
  const workspace = await backend.open({ network: false, hidden: [] })
  const plugins = await surveyAgent(host, { harness, model: NO_MODEL, workspace, session }).finally(() =>
    workspace.close(),
  )
  return { about: chosen.harness ?? last?.name ?? 'standard', plugins }
}

export function pluginsText(about: string, plugins: PluginState[]): string {
  const isPlain = ({ state, waitsFor, error }: PluginState): boolean => state === 'running' && !error && !waitsFor[0]
  const rows = plugins
    .filter((plugin) => !isPlain(plugin))
    .map(({ name, state, waitsFor, error }) => [
      state,
      name,
      error ?? (waitsFor[0] ? `for ${waitsFor.join(', ')}` : ''),
    ])
  const running = plugins.filter(isPlain).map(({ name }) => name)
  return lines(`Plugins of ${about}`, rows.length > 0 && table(rows, 3), `running  ${running.join(', ')}`)
}
