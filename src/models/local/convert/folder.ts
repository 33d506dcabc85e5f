import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { messageOf, PawlError } from '../../../kernel/errors.js'

/** What is wrong with a model's files. The caller knows the model's name, and adds it. */
export class Unconvertible extends PawlError {
  constructor(reason: string) {
    super('input', reason)
  }
}

export async function readJson<T>(folder: string, file: string, schema: z.ZodType<T>): Promise<T> {
  try {
    return schema.parse(JSON.parse(await readFile(join(folder, file), 'utf8')))
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined
    const reason = issue ? `${issue.path.join('.')}: ${issue.message}` : messageOf(error)
    throw new Unconvertible(`its ${file} cannot be read (${reason})`)
  }
}
