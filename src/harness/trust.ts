import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { z } from 'zod'
import { packagePath, writeWhole } from '../kernel/files.js'
import { checkVersion, parseRecord } from '../kernel/journal.js'
import { type Plugin, provide } from '../kernel/plugin.js'
import { validate } from '../kernel/validate.js'
import { ownPlugins } from './choices.js'
import { readHarnessText } from './folder.js'
import { type Harness, textOf } from './harness.js'
import { hashOfCode, SIGNATURE_SUFFIX, signerOf } from './signature.js'

const TRUST_VERSION = 1

/** Code that runs in Pawl's process, with all that the user may do. */
export interface PluginFile {
  name: string
  file: string
  source: string
  hash: string
  /** The text of the file beside it, or nothing. */
  signature: string
}

export interface Standing {
  trusted: boolean
  reason: string
  /** The key whose signature fits the code. */
  signer?: string
}

/** Each maps what is trusted to a note for the user. */
const listSchema = z.object({ hashes: z.record(z.string(), z.string()), keys: z.record(z.string(), z.string()) })
type TrustList = z.infer<typeof listSchema>

export function pluginFile(file: string, source: string, signature: string): PluginFile {
  return { name: basename(file).replace(/\.\w+$/, ''), file, source, hash: hashOfCode(source), signature }
}

export function pluginFilesOf(harness: Harness): PluginFile[] {
  return [...ownPlugins(harness).values()].map((path) =>
    pluginFile(
      resolve(harness.sources.get(path) ?? '', path),
      textOf(harness, path),
      textOf(harness, path + SIGNATURE_SUFFIX),
    ),
  )
}

function shippedHashes(): string[] {
  const paths = readdirSync(packagePath('examples'), { recursive: true, encoding: 'utf8' })
  return paths
    .filter((path) => path.endsWith('.ts'))
    .map((path) => hashOfCode(readHarnessText(packagePath('examples', path))))
}

/** The code that the user has approved, and the keys whose signatures they accept. */
export class Trust {
  constructor(private readonly path: string) {}

  /** Read each time, so that a change reaches a process that is running. */
  list(): TrustList {
    if (!existsSync(this.path)) return { hashes: {}, keys: {} }
    const stored: { version?: unknown } | undefined = parseRecord(readFileSync(this.path, 'utf8'))
    const list = validate(stored, listSchema, () => `${this.path} is damaged`)
    checkVersion(stored?.version, TRUST_VERSION, this.path)
    return list
  }

  standingOf({ hash, signature }: PluginFile): Standing {
    const { hashes, keys } = this.list()
    const signer = signerOf(hash, signature)
    if (Object.hasOwn(hashes, hash)) return { trusted: true, reason: 'you have approved its hash', signer }
    if (shippedHashes().includes(hash)) return { trusted: true, reason: 'it is a part of Pawl', signer }
    if (signer && Object.hasOwn(keys, signer))
      return { trusted: true, reason: `it is signed by ${keys[signer]}`, signer }
    if (signer) return { trusted: false, reason: `it is signed by a key that you do not trust, ${signer}`, signer }
    return { trusted: false, reason: signature ? 'its signature does not fit it' : 'you have not approved it' }
  }

  approve({ hash, file }: PluginFile): void {
    this.set('hashes', hash, file)
  }

  /** Without a note, the hash or key is trusted no longer. */
  set(kind: keyof TrustList, id: string, note?: string): void {
    const list = this.list()
    const changed = { version: TRUST_VERSION, ...list, [kind]: { ...list[kind], [id]: note } }
    writeWhole(this.path, `${JSON.stringify(changed, null, 2)}\n`)
  }
}

declare module '../kernel/plugin.js' {
  interface Services {
    trust: Trust
  }
}

export function trustStore(path: string): Plugin {
  return { name: 'trust', provide: ['trust'], apply: (ctx) => provide(ctx, 'trust', new Trust(path)) }
}
