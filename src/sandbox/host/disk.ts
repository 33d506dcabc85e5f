import {
  constants,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from 'node:fs'
import { chmod, lstat, mkdir, readdir, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { systemCodeOf } from '../../kernel/errors.js'
import type { Disk, Entry } from '../files.js'

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = constants
/** A background job may put a link or a FIFO in a file's place after the file was checked. */
const WARY = O_NOFOLLOW | O_NONBLOCK
/** Node takes a number here, though its types say otherwise. */
const flagged = (flags: number): { flag: string } => ({ flag: (flags | WARY) as never })

export async function entryAt(path: string): Promise<Entry | undefined> {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other'
    return { kind, size: stats.size }
  } catch (error) {
    if (systemCodeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/**
 * The host's `folder`, which the shell sees at `root`. Work on one entry blocks, since the trips to the thread pool
 * would cost several times as much as the work.
 */
export function hostDisk(folder: string, root: string): Disk {
  const onHost = (path: string): string => join(folder, relative(root, path))
  return {
    entry: (path) => entryAt(onHost(path)),
    linkTarget: async (path) => readlinkSync(onHost(path)),
    names: async (path) => readdirSync(onHost(path)),
    read: async (path) => readFileSync(onHost(path), flagged(O_RDONLY)),
    write: async (path, content) => writeFileSync(onHost(path), content, flagged(O_WRONLY | O_CREAT | O_TRUNC)),
    makeFolder: async (path) => void mkdirSync(onHost(path), { recursive: true }),
    remove: (path) => rm(onHost(path), { recursive: true, force: true }),
  }
}

export async function makeScratch(): Promise<string> {
  return realpathSync.native(mkdtempSync(join(tmpdir(), 'pawl-workspace-')))
}

/** An agent that deleted or locked its scratch space has failed its task. The verifier's shell must still start. */
export async function restoreScratch(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true })
  await chmod(folder, 0o700)
}

/** Takes back the right to empty each folder. Paths are bytes, since a name need not be UTF-8. `rm` reports failures. */
async function unlock(folder: Buffer): Promise<void> {
  await chmod(folder, 0o700)
  for (const name of await readdir(folder, 'buffer')) {
    const path = Buffer.concat([folder, Buffer.from('/'), name])
    if ((await lstat(path)).isDirectory()) await unlock(path).catch(() => {})
  }
}

export async function deleteScratch(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 })
  await remove().catch(async () => {
    if ((await entryAt(folder))?.kind === 'folder') await unlock(Buffer.from(folder))
    await remove()
  })
}
