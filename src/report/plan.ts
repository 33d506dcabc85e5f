import type { Plan } from '../evolve/plan.js'
import { counted } from '../kernel/text.js'
import { duration, lines, money } from './format.js'

export function planText(plan: Plan): string {
  const { tasks, mined, sealed, detectableGain, pace, ms, cost } = plan
  const sampled = mined < tasks.heldIn || sealed < tasks.test
  const measured = pace ? `at the pace of ${counted(pace.trials, 'trial')}` : 'give --model to measure them'
  return lines(
    `Plan for ${plan.suite}: ${tasks.heldIn} held-in, ${tasks.heldOut} held-out and ${tasks.test} sealed tasks`,
    sampled && `  To fit the budget, ${mined} held-in tasks are mined and ${sealed} sealed ones scored`,
    detectableGain !== null &&
      `  Smallest gain that the gate is likely to detect: ${Math.round(detectableGain * 100)} points`,
    `  Likely rollouts: about ${plan.rollouts.toLocaleString('en')}`,
    `  Likely time ${ms === null ? 'unknown' : duration(ms)}, cost ${money(cost)} (${measured})`,
    ...plan.warnings.map((warning) => `Warning: ${warning}`),
  )
}
