import { join } from 'node:path'
import { hashOf } from '../kernel/hash.js'
import { RecordStore } from '../kernel/records.js'
import type { Panel } from '../plugins/dynamic/guest.js'
import type { PluginStatus } from '../plugins/dynamic/history.js'

const PANEL_VERSION = 1

export interface OfferedPanel extends Panel {
  plugin: string
  hash: string
  approved: boolean
}

/** The panels that the user has approved, by their content. One changed letter makes another panel. */
export class Panels {
  private readonly store: RecordStore<{ html?: string }>

  constructor(home: string) {
    this.store = new RecordStore(join(home, 'panels'), PANEL_VERSION)
  }

  offeredBy(plugins: PluginStatus[]): OfferedPanel[] {
    return plugins.flatMap(({ name, panels = [] }) =>
      panels.map((panel) => {
        const hash = hashOf(panel)
        return { ...panel, plugin: name, hash, approved: this.approvedHtml(hash) !== undefined }
      }),
    )
  }

  approvedHtml(hash: string): string | undefined {
    return /^[\da-f]{64}$/.test(hash) ? this.store.get(hash)?.html : undefined
  }

  decide({ hash, html }: OfferedPanel, approved: boolean): void {
    this.store.put(hash, approved ? { html } : {})
  }
}
