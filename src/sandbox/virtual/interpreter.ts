import { setImmediate, setTimeout } from 'node:timers/promises'
import type { Command, ExecResult, IFileSystem, ScriptNode } from 'just-bash'
import { messageOf } from '../../kernel/errors.js'
import { MAX_READ_BYTES } from '../files.js'
import type { CommandResult } from '../workspace.js'
import { bashLikeCommands, exitWith, runOriginal } from './commands.js'
import { justBash } from './library.js'
import { rewrite } from './rewrite.js'

const LIMITS = {
  maxStringLength: MAX_READ_BYTES,
  maxOutputSize: MAX_READ_BYTES,
  maxLiveBytes: 4 * MAX_READ_BYTES,
  maxArchiveBytes: 2 * MAX_READ_BYTES,
  maxLoopIterations: 1_000_000,
  maxCommandCount: 10_000_000,
  maxWorkUnits: 100_000_000,
}
/** Work that never pauses does not hear of a stop. just-bash ends most of it this long after the time-out. */
const GRACE_MS = 200

/** What one command leaves for the next: just-bash itself keeps nothing. */
interface State {
  cwd: string
  variables: Record<string, string>
  exported: Record<string, string>
}

/** The last line of a killed script's errors is about the limit that was used to kill it. */
function withoutLastLine(text: string): string {
  return text.slice(0, text.trimEnd().lastIndexOf('\n') + 1)
}

export class Interpreter {
  alive = true
  private state: State
  private running = new AbortController()

  constructor(
    private readonly fs: IFileSystem,
    root: string,
  ) {
    this.state = { cwd: root, variables: {}, exported: { HOME: '/tmp' } }
  }

  async run(command: string, timeoutMs: number): Promise<CommandResult> {
    const deadline = performance.now() + timeoutMs
    this.running = new AbortController()
    const { stdout, stderr, exitCode, finished } = await this.interpret(command, timeoutMs)
    // Ends any `sleep` that `timeout` gave up on.
    this.running.abort()
    const timedOut = !finished && performance.now() >= deadline
    const killed = !finished && (timedOut || !this.alive)
    this.alive &&= finished
    const errors = killed ? withoutLastLine(stderr) : stderr
    return { output: stdout + errors, exitCode: killed ? null : exitCode, timedOut }
  }

  stop(): void {
    this.alive = false
    this.running.abort()
  }

  /** `finished` is false if the shell ended on the way, as by `exit` or at a limit. */
  private async interpret(command: string, timeoutMs: number): Promise<ExecResult & { finished: boolean }> {
    const { Bash, defineCommand } = justBash()
    const { cwd, variables, exported } = this.state
    let started = false
    let saved = false
    const save = defineCommand('__save', async ([status], { cwd, env, exportedEnv }) => {
      this.state = { cwd, variables: Object.fromEntries(env), exported: { ...exportedEnv } }
      saved = true
      return exitWith(Number(status))
    })
    const transform = ({ ast }: { ast: ScriptNode }): { ast: ScriptNode } => {
      // Later scripts are those of `bash -c`, `xargs` and the like.
      const outermost = !started
      started = true
      return { ast: rewrite(ast, outermost) }
    }
    try {
      const bash = new Bash({
        fs: this.fs,
        env: exported,
        cwd: '/tmp',
        // It would patch globals of the whole process, and it guards script engines that are off here.
        defenseInDepth: false,
        executionLimits: { ...LIMITS, maxExecutionTimeMs: Math.ceil(timeoutMs) + GRACE_MS },
        sleep: (ms) => setTimeout(ms, undefined, { signal: this.running.signal }).catch(() => {}),
        customCommands: [save, ...this.stoppingPoints(), ...bashLikeCommands()],
      })
      bash.registerTransformPlugin({ name: 'pawl', transform })
      const result = await bash.exec(command, { cwd, env: { ...variables, PWD: cwd }, rawScript: true })
      return { ...result, finished: saved || !started }
    } catch (error) {
      return { ...exitWith(1, `bash: ${messageOf(error)}\n`), finished: true }
    }
  }

  /** Commands that let a stop arrive, and then end the script if the shell was stopped meanwhile. */
  private stoppingPoints(): Command[] {
    const stoppingAfter = (name: string, wait: Command['execute']): Command =>
      justBash().defineCommand(name, async (args, context) => {
        const result = await wait(args, context)
        // Breaking a limit keeps the output so far; just-bash's own abort would drop it.
        if (!this.alive) context.executionScope?.consumeWork(LIMITS.maxWorkUnits + 1)
        return result
      })
    return [stoppingAfter('__pause', () => setImmediate(exitWith(0))), stoppingAfter('sleep', runOriginal)]
  }
}
