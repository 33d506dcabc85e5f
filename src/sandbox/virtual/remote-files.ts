import { resolve } from 'node:path/posix'
import type { IFileSystem } from 'just-bash'

export type FileCall = (method: string, args: unknown[]) => Promise<unknown>

const METHODS =
  `readFile readFileBytes readFileBuffer writeFile appendFile exists stat lstat mkdir createExclusive readdir
  readdirWithFileTypes rm cp mv chmod symlink link readlink realpath utimes mkdirSync writeFileSync`.split(/\s+/)

export const methodsOf = (fs: IFileSystem): string[] => METHODS.filter((method) => method in fs)

/** Another thread's file system. Calls arrive in order, so the synchronous ones that lay out /bin need no answer. */
export function remoteFiles(methods: string[], call: FileCall): IFileSystem {
  const remote = methods.map((method) => [
    method,
    (...args: unknown[]) => (method.endsWith('Sync') ? void call(method, args).catch(() => {}) : call(method, args)),
  ])
  // No command lists all paths, but just-bash wants the method.
  return { ...Object.fromEntries(remote), resolvePath: resolve, getAllPaths: () => [] }
}
