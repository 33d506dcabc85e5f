import { examples } from './examples.js'
import type { Method } from './method.js'
import { rules } from './rules.js'

export const methods = { rules, examples } satisfies Record<string, Method>
