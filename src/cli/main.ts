#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import { messageOf, PawlError, systemCodeOf } from '../kernel/errors.js'
import { PAWL_VERSION } from '../kernel/version.js'
import { addDemo } from './commands/demo.js'
import { addDoctor } from './commands/doctor.js'
import { addEval } from './commands/eval.js'
import { addEvolve } from './commands/evolve.js'
import { addGate } from './commands/gate.js'
import { addHarness } from './commands/harness.js'
import { addInit } from './commands/init.js'
import { addLineage } from './commands/lineage.js'
import { addMine } from './commands/mine.js'
import { addPlan } from './commands/plan.js'
import { addRun } from './commands/run.js'
import { addSessions } from './commands/sessions.js'
import { addSuite } from './commands/suite.js'
import { EXIT } from './runtime.js'
import { note, printJson, status } from './terminal.js'

function fail(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.success
  const isUsage = error instanceof CommanderError
  const code = isUsage ? 'input' : error instanceof PawlError ? error.code : 'infrastructure'
  const message = messageOf(error)
  status('')
  // Commander has printed its own message.
  if (!isUsage) note(`pawl: ${message}`)
  if (process.env.PAWL_DEBUG && error instanceof Error)
    note(String((error.cause instanceof Error ? error.cause : error).stack))
  if (process.argv.includes('--json')) printJson({ error: { code, message } })
  return EXIT[code]
}

// A reader such as `head` that has had enough is no failure.
for (const output of [process.stdout, process.stderr]) {
  output.on('error', (error) => {
    if (systemCodeOf(error) !== 'EPIPE') process.exit(EXIT.infrastructure)
  })
}
// A plugin can throw outside any call of Pawl's. Node's own exit code, 1, would read as a negative result.
process.on('uncaughtException', (error) => process.exit(fail(error)))

const program = new Command('pawl')
  .description('An agent harness that improves itself, and keeps an edit only when the evidence says that it helps.')
  .version(PAWL_VERSION)
  .exitOverride()
for (const add of [
  addDemo,
  addInit,
  addRun,
  addEval,
  addGate,
  addEvolve,
  addPlan,
  addMine,
  addLineage,
  addSuite,
  addHarness,
  addSessions,
  addDoctor,
]) {
  add(program)
}
await program.parseAsync().catch((error: unknown) => {
  process.exitCode = fail(error)
})
// A timer that a plugin left running must not keep a finished command alive.
await Promise.all([process.stdout, process.stderr].map((output) => new Promise((flushed) => output.write('', flushed))))
process.exit()
