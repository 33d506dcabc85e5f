import { onTestFinished } from 'vitest'
import { boot } from '../../src/kernel/boot.js'
import { seededRandom } from '../../src/kernel/random.js'
import { toHalf } from '../../src/models/local/convert/quantise.js'
import { engineProblem, localProvider } from '../../src/models/local/provider.js'
import { models } from '../../src/models/model.js'
import { needs, scratch } from './machine.js'

export const CHATML =
  "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}{{ '<|im_start|>assistant\n' }}"

const [WIDTH, INNER, NEWLINE, END] = [64, 96, 10, 258]

/** Token N is byte N. */
let invisible = 256
const BYTES = Array.from({ length: 256 }, (_, byte) =>
  String.fromCharCode(byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173 ? invisible++ : byte),
)

function safetensors(tensors, dtype) {
  const header = { __metadata__: { format: 'pt' } }
  let offset = 0
  const data = tensors.map(({ name, shape, values }) => {
    const narrow =
      dtype === 'F16'
        ? Uint16Array.from(values, toHalf)
        : Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16)
    const bytes = Buffer.from((dtype === 'F32' ? values : narrow).buffer)
    header[name] = { dtype, shape, data_offsets: [offset, offset + bytes.length] }
    offset += bytes.length
    return bytes
  })
  const json = Buffer.from(JSON.stringify(header))
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data])
}

/**
 * The files of a one-layer Llama that reads a byte a token. Its weights are random, and it never ends a reply.
 * With `says` (distinct strings or bytes), it answers a line break with those tokens and then its end token.
 */
export function tinyLlama({ says, seed = 1, dtype = 'BF16', sharded = false, config = {}, template = CHATML } = {}) {
  const added = ['<|im_start|>', '<|im_end|>', ...(says ?? []).filter((piece) => typeof piece === 'string')]
  const size = 257 + added.length
  const chain = [
    NEWLINE,
    ...(says ?? []).map((piece) => (typeof piece === 'string' ? 257 + added.indexOf(piece) : piece)),
    END,
  ]
  const random = seededRandom(seed)
  // Sixty-fourths are exact in all three types.
  const noise = () => (says ? 0 : Math.round(random() * 64 - 32) / 64)
  const tensor = (name, shape, at) => ({
    name: `${name}.weight`,
    shape,
    values: Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, (_, i) => at(Math.floor(i / WIDTH), i % WIDTH)),
  })
  const tensors = [
    tensor('model.embed_tokens', [size, WIDTH], says ? (token, i) => Number(chain[i] === token) : noise),
    tensor('lm_head', [size, WIDTH], (token, i) => (says ? Number(chain[i + 1] === token) : token < 128 ? noise() : 0)),
    ...['norm', 'layers.0.input_layernorm', 'layers.0.post_attention_layernorm'].map((name) =>
      tensor(`model.${name}`, [WIDTH], () => 1),
    ),
    ...Object.entries({
      'self_attn.q_proj': [WIDTH, WIDTH],
      'self_attn.k_proj': [WIDTH / 2, WIDTH],
      'self_attn.v_proj': [WIDTH / 2, WIDTH],
      'self_attn.o_proj': [WIDTH, WIDTH],
      'mlp.gate_proj': [INNER, WIDTH],
      'mlp.up_proj': [INNER, WIDTH],
      'mlp.down_proj': [WIDTH, INNER],
    }).map(([name, shape]) => tensor(`model.layers.0.${name}`, shape, noise)),
  ]
  const shardOf = (n) => `model-0000${(n % 2) + 1}-of-00002.safetensors`
  const weights = sharded
    ? {
        'model.safetensors.index.json': JSON.stringify({
          weight_map: Object.fromEntries(tensors.map(({ name }, n) => [name, shardOf(n)])),
        }),
        ...Object.fromEntries(
          [0, 1].map((k) => [
            shardOf(k),
            safetensors(
              tensors.filter((_, n) => n % 2 === k),
              dtype,
            ),
          ]),
        ),
      }
    : { 'model.safetensors': safetensors(tensors, dtype) }
  return {
    ...weights,
    'config.json': JSON.stringify({
      architectures: ['LlamaForCausalLM'],
      vocab_size: size,
      hidden_size: WIDTH,
      intermediate_size: INNER,
      num_hidden_layers: 1,
      num_attention_heads: 2,
      num_key_value_heads: 1,
      max_position_embeddings: 2048,
      rms_norm_eps: 1e-5,
      ...config,
    }),
    'tokenizer.json': JSON.stringify({
      pre_tokenizer: { type: 'ByteLevel' },
      added_tokens: added.map((content, n) => ({ id: 257 + n, content, special: n < 2 })),
      model: {
        type: 'BPE',
        vocab: Object.fromEntries([...BYTES, 'qq'].map((text, id) => [text, id])),
        merges: [['q', 'q']],
      },
    }),
    'tokenizer_config.json': JSON.stringify({ eos_token: '<|im_end|>', chat_template: template }),
  }
}

/** A running local provider, stopped when the test ends. */
export async function startLocal(context, { cache = scratch(), env = {} } = {}) {
  needs(context, 'node-llama-cpp', !(await engineProblem()))
  // Other tests run at the same time, and threads that wait for a busy core are far slower than one.
  const scope = await boot([models, localProvider({ cache, env: { PAWL_THREADS: '1', ...env } })])
  onTestFinished(() => scope.close())
  return { cache, scope, open: (name, options) => scope.ctx.get('models').open(`local/${name}`, options) }
}

export function ask(model, content, { settings, signal = new AbortController().signal, onDelta, ...rest } = {}) {
  const request = { system: '', tools: [], messages: [{ role: 'user', content }], ...rest }
  return model.generate({ ...request, model: { id: model.id, maxOutputTokens: 12, ...settings } }, { signal, onDelta })
}
