/** What sets one kind of server apart from the others. */
export interface Vendor {
  name: string
  /** The SDK package that speaks to it. */
  sdk: 'openai-compatible' | 'openai' | 'anthropic'
  keyVariable: string
  /** A hosted service has an address and needs a key. Any other server needs `--base-url`, and its key is optional. */
  hostedAt?: string
  /** On the low side: too small a window only compacts early. */
  contextWindow: number
  /** Its usage carries a cost in dollars. */
  reportsCost?: boolean
  /** What a token written to the cache costs, as a multiple of the input price. */
  cacheWriteRate?: number
  /** It refuses an assistant message without `reasoning_content`, even one that never had any. */
  needsReasoningField?: boolean
  /** It signs reasoning in `reasoning_details`, and wants those back. */
  hasReasoningDetails?: boolean
  /** It takes a JSON Schema as `response_format`. */
  takesSchema?: boolean
}

export const VENDORS: Vendor[] = [
  {
    name: 'openai-compatible',
    sdk: 'openai-compatible',
    keyVariable: 'OPENAI_COMPATIBLE_API_KEY',
    contextWindow: 32_768,
    takesSchema: true,
  },
  {
    name: 'openai',
    sdk: 'openai',
    keyVariable: 'OPENAI_API_KEY',
    hostedAt: 'https://api.openai.com/v1',
    contextWindow: 128_000,
    takesSchema: true,
  },
  {
    name: 'anthropic',
    sdk: 'anthropic',
    keyVariable: 'ANTHROPIC_API_KEY',
    hostedAt: 'https://api.anthropic.com/v1',
    contextWindow: 200_000,
    cacheWriteRate: 1.25,
  },
  {
    name: 'deepseek',
    sdk: 'openai-compatible',
    keyVariable: 'DEEPSEEK_API_KEY',
    hostedAt: 'https://api.deepseek.com/v1',
    contextWindow: 128_000,
    needsReasoningField: true,
  },
  {
    name: 'openrouter',
    sdk: 'openai-compatible',
    keyVariable: 'OPENROUTER_API_KEY',
    hostedAt: 'https://openrouter.ai/api/v1',
    contextWindow: 65_536,
    reportsCost: true,
    hasReasoningDetails: true,
    takesSchema: true,
  },
]
