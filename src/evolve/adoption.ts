// Puts a campaign's harness in a user's folder, and takes it back to the byte.
import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { join, sep } from 'node:path'
import { harnessPaths, writeFolder } from '../harness/folder.js'
import { messageOf, PawlError } from '../kernel/errors.js'
import { packagePath, writeWhole } from '../kernel/files.js'
import type { Context } from '../kernel/plugin.js'
import { RecordStore } from '../kernel/records.js'
import type { CampaignRecord } from './record.js'

const ADOPTION_VERSION = 1

export interface Adoption {
  folder: string
  hash: string
  at: string
}

/** With the harness files that the folder held, in base64. */
type Undoable = Adoption & { before: Record<string, string> }

const filesIn = (folder: string): string[] => (existsSync(folder) ? [...harnessPaths(folder).values()] : [])

export class Adoptions {
  private readonly store: RecordStore<{ adoptions: Undoable[] }>

  constructor(
    private readonly host: Context,
    private readonly home: string,
  ) {
    this.store = new RecordStore(join(home, 'adoptions'), ADOPTION_VERSION)
  }

  /** Oldest first. */
  of(campaign: string): Adoption[] {
    return this.stored(campaign).map(({ before: _before, ...adoption }) => adoption)
  }

  /** The folder must hold no harness, or one of this campaign's. Any other has work in it that the campaign never saw. */
  adopt({ id, start, candidates }: CampaignRecord, hash: string, folder: string): void {
    const known = [start.hash, ...candidates.map((candidate) => candidate.hash)]
    if (!known.includes(hash)) throw new PawlError('input', `The harness ${hash} is none of this campaign's.`)
    this.checkPlace(folder)
    const held = this.heldBy(folder)
    if (held === hash) throw new PawlError('input', `${folder} holds this harness already.`)
    if (held && !known.includes(held)) {
      throw new PawlError(
        'input',
        `${folder} holds harness files that this campaign did not start from, and they would be lost. Name a new folder.`,
      )
    }
    const harness = this.host.harnesses.load(hash)
    const before = Object.fromEntries(filesIn(folder).map((path) => [path, readFileSync(join(folder, path), 'base64')]))
    const earlier = this.stored(id)
    // First, so that a crash among the writes loses none of the user's files.
    this.store.put(id, { adoptions: [...earlier, { folder, hash, at: new Date().toISOString(), before }] })
    try {
      writeFolder(folder, harness)
    } catch (error) {
      if (this.heldBy(folder) === held) this.store.put(id, { adoptions: earlier })
      throw new PawlError('input', `Cannot write ${folder}: ${messageOf(error)}.`)
    }
  }

  /** Undoes the campaign's last adoption, unless the folder has been edited since. */
  rollBack(campaign: string): void {
    const adoptions = this.stored(campaign)
    const last = adoptions.pop()
    if (!last) throw new PawlError('input', 'Nothing of this campaign is adopted.')
    const { folder, hash, before } = last
    const held = this.heldBy(folder)
    if (held && held !== hash)
      throw new PawlError(
        'input',
        `${folder} was edited after the adoption. Move it away first, so that nothing is lost.`,
      )
    for (const path of filesIn(folder)) if (!(path in before)) rmSync(join(folder, path))
    for (const [path, bytes] of Object.entries(before)) writeWhole(join(folder, path), Buffer.from(bytes, 'base64'))
    this.store.put(campaign, { adoptions })
  }

  private stored(campaign: string): Undoable[] {
    return this.store.get(campaign)?.adoptions ?? []
  }

  private heldBy(folder: string): string | undefined {
    return filesIn(folder).length > 0 ? this.host.harnesses.load(folder).hash : undefined
  }

  private checkPlace(folder: string): void {
    if (!existsSync(folder)) return
    if (!statSync(folder).isDirectory()) throw new PawlError('input', `${folder} is a file. Name a folder.`)
    const fixed = [join(this.home, 'harnesses'), packagePath('presets')].map((root) => realpathSync(root) + sep)
    if (fixed.some((root) => (realpathSync(folder) + sep).startsWith(root)))
      throw new PawlError('input', `${folder} is Pawl's own, and must not change. Name a folder of yours.`)
  }
}
