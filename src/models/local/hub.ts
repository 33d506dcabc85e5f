import { createHash, type Hash } from 'node:crypto'
import { constants, createReadStream, existsSync } from 'node:fs'
import { open, rename, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { listFiles } from '@huggingface/hub'
import { messageOf, PawlError } from '../../kernel/errors.js'
import type { Environment, OpenOptions } from '../model.js'

export interface HubFile {
  path: string
  size: number
  /** SHA-256 for a large file; for a small one, Git's SHA-1. */
  hash: string
}

export async function digest(path: string, hash: Hash, signal: AbortSignal | undefined): Promise<string> {
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 20 })) hash.update(chunk)
  return hash.digest('hex')
}

/** One model repository on Hugging Face, or on the mirror that HF_ENDPOINT names. */
export class Repository {
  private readonly endpoint: string

  constructor(
    readonly name: string,
    private readonly env: Environment,
    private readonly options: OpenOptions,
  ) {
    this.endpoint = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '')
  }

  async list(): Promise<HubFile[]> {
    const files: HubFile[] = []
    const entries = listFiles({
      repo: this.name,
      hubUrl: this.endpoint,
      recursive: true,
      fetch: (url) => this.get(String(url)),
    })
    for await (const { type, path, size, oid, lfs } of entries) {
      if (type === 'file') files.push({ path, size, hash: lfs?.oid ?? oid ?? '' })
    }
    return files
  }

  /** Leaves a checked copy in the folder. What an earlier attempt fetched is not fetched again. */
  async download(file: HubFile, folder: string): Promise<void> {
    const target = join(folder, basename(file.path))
    if (existsSync(target) && (await this.matches(target, file))) return
    const partial = `${target}.${encodeURIComponent(file.hash.slice(0, 12))}.part`
    await this.fetchInto(partial, file)
    if (await this.matches(partial, file)) return rename(partial, target)
    await rm(partial)
    const problem = `${file.path} of ${this.name} does not match the size and hash that ${this.endpoint} lists`
    throw new PawlError('infrastructure', `${problem}. The download was discarded; try again.`)
  }

  private async matches(path: string, { hash, size }: HubFile): Promise<boolean> {
    const start = hash.length === 64 ? createHash('sha256') : createHash('sha1').update(`blob ${size}\0`)
    return (await digest(path, start, this.options.signal)) === hash
  }

  private async fetchInto(partial: string, file: HubFile): Promise<void> {
    const url = `${this.endpoint}/${this.name}/resolve/main/${file.path.split('/').map(encodeURIComponent).join('/')}`
    const output = await open(partial, constants.O_WRONLY | constants.O_CREAT)
    try {
      let done = (await output.stat()).size
      while (done < file.size) {
        const before = done
        const response = await this.get(url, { range: `bytes=${done}-` })
        if (response.status !== 206) done = 0
        for await (const chunk of untilCut(response)) {
          for (let rest = chunk; rest.length > 0; ) {
            const { bytesWritten } = await output.write(rest, 0, rest.length, done)
            rest = rest.subarray(bytesWritten)
            done += bytesWritten
          }
          if (done > file.size) break
          this.options.onProgress?.({ label: `Downloading ${file.path}`, done, total: file.size })
        }
        this.options.signal?.throwIfAborted()
        if (done <= before) {
          const problem = `The download of ${file.path} from ${this.endpoint} broke off`
          throw new PawlError('infrastructure', `${problem}. Run the command again to resume it.`)
        }
      }
    } finally {
      await output.close()
    }
  }

  private async get(url: string, headers: Record<string, string> = {}): Promise<Response> {
    const token = this.env.HF_TOKEN?.trim()
    // Otherwise fetch would refuse it with a message that quotes it.
    if (token && !/^[!-~]+$/.test(token)) throw new PawlError('input', 'HF_TOKEN holds characters that no token has.')
    const init = { headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) } }
    const response = await fetch(url, { ...init, signal: this.options.signal }).catch((error: Error) => {
      const problem = `Cannot reach ${this.endpoint} to download ${this.name} (${messageOf(error.cause ?? error)})`
      throw new PawlError('infrastructure', `${problem}. Check the network and HF_ENDPOINT.`)
    })
    if (response.ok) return response
    await response.body?.cancel()
    const answer = `${this.endpoint} answered ${response.status} for ${this.name}`
    if (![401, 403, 404].includes(response.status)) throw new PawlError('infrastructure', `${answer}. Try again later.`)
    const remedy = 'Check the name. For a gated or private model, accept its terms and set HF_TOKEN.'
    throw new PawlError('input', `${answer}: there is no such repository, or no access to it. ${remedy}`)
  }
}

/** The body, as far as it arrives. */
async function* untilCut(response: Response): AsyncGenerator<Uint8Array> {
  try {
    yield* response.body ?? []
  } catch {
    // The caller sees that bytes are missing, and asks for the rest.
  }
}
