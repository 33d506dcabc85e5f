import { call, on, project, promptOf, resultsOf } from './cli.js'
import { modelServer } from './model-server.js'

export async function rowsOf(user, ...args) {
  const { stdout } = await user.pawl('export', ...args)
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
}

/** Two stored trials each of a task that passes once, and of one that passes after a call that fails. */
export async function copyingTrials() {
  const task = (id) => JSON.stringify({ id, prompt: id, split: 'held-in', expect: { files: { 'b.txt': 'b' } } })
  const user = project({
    'copy.jsonl': ['flaky', 'stumbles'].map(task).join('\n'),
    'files/harness.yaml': 'tools: [read, write]',
    'files/system.md': 'Make b.txt.',
  })
  let tries = 0
  const server = await modelServer((body) => {
    const write = call('write', { path: 'b.txt', content: 'b' })
    const step = resultsOf(body).length
    if (promptOf(body) === 'stumbles') return [call('read', { path: 'a.txt' }), write, 'Done.'][step]
    return step > 0 ? 'Done.' : tries++ === 0 ? 'No.' : write
  })
  const { value } = await user.json('eval', 'copy.jsonl', '--harness', 'files', '--repeats', 2, on(server))
  return { user, server, hash: value.results[0].hash }
}
