import { isUtf8 } from 'node:buffer'
import type { Command, CommandContext, ExecResult, FsStat } from 'just-bash'
import { justBash } from './library.js'

/** just-bash's `read` leaves raw bytes in its variables, which would later be encoded a second time. */
export const DECODING_READ = '__read() { builtin read "$@"; __decode $? REPLY "$@"; }'

/** Private-use characters from here stand for bytes while the original command formats its text. */
const STAND_IN = 0xf700
const STAND_INS = /([\uf780-\uf7ff])/

export function exitWith(exitCode: number, stderr = ''): ExecResult {
  return { stdout: '', stderr, exitCode }
}

/** Runs the just-bash command that the calling one stands in front of. */
export async function runOriginal(args: string[], { origCommand }: CommandContext): Promise<ExecResult> {
  return origCommand?.(args) ?? exitWith(127)
}

/** just-bash takes `cp file missing/` to mean a new file named `missing`. */
function withFolderCheck(name: string): Command {
  return justBash().defineCommand(name, async (args, context) => {
    const { fs, cwd } = context
    const statOf = (path: string): Promise<FsStat | undefined> =>
      fs.stat(fs.resolvePath(cwd, path)).catch(() => undefined)
    const [source = '', target = ''] = args.slice(-2)
    const refused = target.endsWith('/') && (await statOf(source))?.isFile && !(await statOf(target))?.isDirectory
    return refused ? exitWith(1, `${name}: cannot create '${target}': Not a directory\n`) : runOriginal(args, context)
  })
}

/** Makes an escape such as `\xff` or `\377` print one byte, where just-bash prints a character. */
function withByteEscapes(name: string, escapes: RegExp, expands: (args: string[], index: number) => boolean): Command {
  const { bytesOutput, defineCommand, unsafeBytesFromLatin1 } = justBash()
  const mark = (text: string): string =>
    text.replace(escapes, (whole, hex?: string, octal?: string) => {
      if (!hex && !octal) return whole
      return String.fromCharCode(STAND_IN + Number.parseInt(hex ?? octal ?? '', hex ? 16 : 8))
    })
  return defineCommand(name, async (args, context) => {
    const marked = args.map((arg, index) => (expands(args, index) ? mark(arg) : arg))
    const result = await runOriginal(marked, context)
    if (marked.every((arg, index) => arg === args[index])) return result
    const parts = result.stdout
      .split(STAND_INS)
      .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - STAND_IN) : Buffer.from(part)))
    const bytes = unsafeBytesFromLatin1(Buffer.concat(parts).toString('latin1'))
    return { ...bytesOutput(bytes), stderr: result.stderr, exitCode: result.exitCode }
  })
}

/** Commands that make just-bash leave the files that bash would, byte for byte. */
export function bashLikeCommands(): Command[] {
  return [
    withFolderCheck('cp'),
    withFolderCheck('mv'),
    withByteEscapes('printf', /\\\\|\\x([89a-fA-F][\da-fA-F])|\\([23][0-7]{2})/g, (_, index) => index === 0),
    withByteEscapes('echo', /\\\\|\\x([89a-fA-F][\da-fA-F])|\\0([23][0-7]{2})/g, (args) =>
      /^-n?en?$/.test(args[0] ?? ''),
    ),
    justBash().defineCommand('__decode', async ([status, ...names], { env }) => {
      for (const name of names) {
        const value = env.get(name) ?? ''
        const bytes = Buffer.from(value, 'latin1')
        if (value && bytes.toString('latin1') === value && isUtf8(bytes)) env.set(name, bytes.toString())
      }
      return exitWith(Number(status))
    }),
  ]
}
