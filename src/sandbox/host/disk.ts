import { constants, lstatSync } from 'node:fs'
import { chmod, lstat, mkdir, mkdtemp, readdir, readFile, readlink, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { systemCodeOf } from '../../kernel/errors.js'
import type { Disk, Entry } from '../files.js'

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = constants
/** A background job may put a link or a FIFO in a file's place after the file was checked. */
const WARY = O_NOFOLLOW | O_NONBLOCK

export async function entryAt(path: string): Promise<Entry | undefined> {
  try {
    // There is one for each part of each path, and a trip to the thread pool costs far more than the call.
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other'
    return { kind, size: stats.size }
  } catch (error) {
    if (systemCodeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/** The host's `folder`, which the shell sees at `root`. */
export function hostDisk(folder: string, root: string): Disk {
  const onHost = (path: string): string => join(folder, relative(root, path))
  return {
    entry: (path) => entryAt(onHost(path)),
    linkTarget: (path) => readlink(onHost(path)),
    names: (path) => readdir(onHost(path)),
    read: (path) => readFile(onHost(path), { flag: O_RDONLY | WARY }),
    write: (path, content) => writeFile(onHost(path), content, { flag: O_WRONLY | O_CREAT | O_TRUNC | WARY }),
    makeFolder: async (path) => void (await mkdir(onHost(path), { recursive: true })),
    remove: (path) => rm(onHost(path), { recursive: true, force: true }),
  }
}

export async function makeScratch(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), 'pawl-workspace-')))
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
  if ((await entryAt(folder))?.kind === 'folder') await unlock(Buffer.from(folder))
  await rm(folder, { recursive: true, force: true, maxRetries: 3 })
}
