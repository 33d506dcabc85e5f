import type { Command } from 'commander'
import { filesAt } from '../../eval/folder-copy.js'
import { replay } from '../../eval/replay.js'
import { loadSuite } from '../../eval/suite/suite.js'
import { PawlError } from '../../kernel/errors.js'
import { counted } from '../../kernel/text.js'
import { paragraphs } from '../../report/format.js'
import { textDiff } from '../../report/session.js'
import type { BackendName } from '../../sandbox/workspace.js'
import type { SessionHeader } from '../../session/events.js'
import { type CommonFlags, jsonFlag, sandboxFlag } from '../flags.js'
import { EXIT, loadHarness, type Runtime, withRuntime } from '../runtime.js'
import { print, printJson } from '../terminal.js'

interface ReplayFlags extends CommonFlags {
  harness?: string
  suite?: string
}

function startingFiles({ kind, folder, createdAt, title }: SessionHeader, suite?: string): Record<string, string> {
  if (kind === 'run' && folder) return filesAt(folder, createdAt)
  if (kind !== 'trial') throw new PawlError('input', "Only a trial, or a session in a user's folder, can be replayed.")
  const task = suite && loadSuite(suite).tasks.find(({ id }) => title.startsWith(`${id}: `))
  if (!task) throw new PawlError('input', `This is a trial. Name the suite that has its task with --suite.`)
  return task.files
}

async function run(runtime: Runtime, id: string, flags: ReplayFlags): Promise<number> {
  const { host, home, signal } = runtime
  const log = host.sessions.read(id)
  const files = startingFiles(log.header, flags.suite)
  const harness = flags.harness === undefined ? undefined : loadHarness(runtime, flags.harness)
  const preferred = log.events.find((event) => event.type === 'turn/start')?.data.sandbox as BackendName | undefined
  const backend = await host.sandboxes.choose({ requested: flags.sandbox, preferred, needsShell: true })
  const workspace = await backend.open({ network: false, hidden: [home] })
  try {
    for (const [path, content] of Object.entries(files)) await workspace.files.write(path, content)
    const { session, differences } = await replay(host, log, { workspace, harness, signal })
    const diffs = differences.map(({ turn, step, recorded, replayed }) =>
      textDiff([`recorded: turn ${turn}, after reply ${step}`, 'replayed'], recorded, replayed).trimEnd(),
    )
    if (flags.json) printJson({ session, differences })
    else print(paragraphs(...diffs, `${counted(diffs.length, 'difference')}. The replay is session ${session}.`))
    return differences.length === 0 ? EXIT.success : EXIT.negative
  } finally {
    await workspace.close()
  }
}

export function addReplay(program: Command): void {
  const command = program
    .command('replay <id>')
    .description("run a session's recorded replies again on a copy of its files, and report what differs")
    .option('--harness <harness>', 'a preset, a folder or a hash (default: the one that it had)')
    .option('--suite <suite>', "for a trial: where its task's files are")
    .action((id: string, flags: ReplayFlags) => withRuntime((runtime) => run(runtime, id, flags)))
  sandboxFlag(command)
  jsonFlag(command)
}
