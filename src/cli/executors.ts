import { type Executor, inProcess, type ModelSpec } from '../eval/executor.js'
import type { AgentIdentity } from '../eval/outside/subject.js'
import { PawlError } from '../kernel/errors.js'
import type { Model } from '../models/model.js'
import type { ModelFlags, TrialFlags } from './flags.js'
import { openAgent, outsideSpec } from './outside.js'
import type { ProposerFlags } from './proposer.js'
import type { Runtime } from './runtime.js'

type Flags = TrialFlags & Pick<ModelFlags, 'price'> & ProposerFlags

/** The executor that `--executor` names. A proposer of its own is the last of `models`. */
export async function openExecutor(
  { signal }: Runtime,
  flags: Flags,
  models: Model[],
): Promise<Executor & { agent?: AgentIdentity }> {
  const { executor = 'local', harborConfig: config } = flags
  if (config !== undefined && executor !== 'harbor') {
    throw new PawlError('input', '--harbor-config has no effect without --executor harbor.')
  }
  if (flags.agent !== undefined) {
    const subjects = flags.proposerModel === undefined ? models : models.slice(0, 1)
    return openAgent(outsideSpec(flags, flags.agent), subjects)
  }
  if (executor === 'local') return inProcess

  function specOf(model: Model): ModelSpec {
    const { id, origin, contextWindow, embedded } = model
    if (embedded) {
      throw new PawlError(
        'input',
        `${id} runs inside this process, which --executor ${executor} cannot reach. Serve it, and give --base-url.`,
      )
    }
    const isProposer = flags.proposerModel !== undefined && model === models.at(-1)
    return { id, baseUrl: origin, contextWindow, price: isProposer ? flags.proposerPrice : flags.price }
  }

  const { openHarbor } = await import('../eval/harbor/executor.js')
  return openHarbor({ env: process.env, config, specOf }, signal)
}
