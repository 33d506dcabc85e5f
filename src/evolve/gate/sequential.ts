import { seededRandom } from '../../kernel/random.js'
import type { Gate } from './gate.js'
import { runTrials, type TaskScores, tasksOf } from './scores.js'

/** Bets on the candidate in pairs of trials on random tasks, and promotes once the stake has grown twentyfold. */
export const sequential: Gate = async (input) => {
  const tasks = tasksOf(input)
  const random = seededRandom(input.seed ?? 0)
  let [wealth, total, rollouts] = [1, 0, 0]
  while (wealth < 20 && wealth > 0.2 && rollouts + 2 <= (input.maxRollouts ?? 800)) {
    const task = tasks[Math.floor(random() * tasks.length)] as TaskScores
    const [after = 0, before = 0] = await runTrials(input, [
      { arm: 'candidate', task },
      { arm: 'incumbent', task },
    ])
    wealth *= 1 + 0.4 * (after - before)
    total += after - before
    rollouts += 2
  }
  const gain = rollouts && (2 * total) / rollouts
  if (wealth >= 20) return { verdict: 'promote', reason: 'the gain is proven', gain, interval: [0, 1], rollouts }
  return {
    verdict: wealth > 0.2 ? 'inconclusive' : 'reject',
    reason: 'no gain shown',
    gain,
    interval: [-1, 1],
    rollouts,
  }
}
