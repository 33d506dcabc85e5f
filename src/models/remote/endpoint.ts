import { PawlError } from '../../kernel/errors.js'
import type { Environment } from '../model.js'
import type { Vendor } from './vendors.js'

/** One model on one server. */
export interface Endpoint {
  vendor: Vendor
  model: string
  /** Safe to print and to store. */
  url: string
  key?: string
}

const EXAMPLE = 'such as http://localhost:8000/v1'

export function endpointOf(vendor: Vendor, model: string, baseUrl: string | undefined, env: Environment): Endpoint {
  return { vendor, model, url: addressOf(vendor, baseUrl), key: keyOf(vendor, env) }
}

// No message here quotes the value: a mistyped address may hold a secret.
function addressOf(vendor: Vendor, baseUrl: string | undefined): string {
  const address = baseUrl ?? vendor.hostedAt
  if (address === undefined) {
    throw new PawlError('input', `${vendor.name} needs the server's address. Pass --base-url, ${EXAMPLE}.`)
  }
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new PawlError('input', `--base-url must be an http:// or https:// address, ${EXAMPLE}.`)
  }
  if (url.username || url.password || url.search) {
    throw new PawlError('input', `--base-url takes no user, password or query. Put a key in ${vendor.keyVariable}.`)
  }
  return url.origin + url.pathname.replace(/\/+$/, '')
}

function keyOf({ name, keyVariable, hostedAt }: Vendor, env: Environment): string | undefined {
  const key = env[keyVariable]?.trim()
  if (!key && hostedAt) throw new PawlError('input', `${name} needs a key. Set ${keyVariable}.`)
  if (!key) return undefined
  // `fetch` would refuse such a header with a message that quotes it.
  if (/[^ -~]/.test(key)) {
    throw new PawlError('input', `${keyVariable} holds a line break or a character outside ASCII. Copy the key again.`)
  }
  return key
}
