import { readFileSync } from 'node:fs'

/** Each process's own peak, added up over it and all under it. */
export function peakMegabytes(pid: number | string): number {
  const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []
  return children.reduce((total, child) => total + peakMegabytes(child), own)
}
