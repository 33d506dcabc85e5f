// Ed25519 signatures of a plugin's hash.
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  sign,
  verify,
} from 'node:crypto'
import { existsSync, writeFileSync } from 'node:fs'
import { PawlError } from '../kernel/errors.js'
import { readUserFile } from '../kernel/files.js'

export const SIGNATURE_SUFFIX = '.sig'
export const PUBLIC_KEY = /^ed25519:([\w-]{43})$/

const SIGNATURE_VERSION = 1
const MAX_KEY_BYTES = 2 ** 20

/** Says what is signed, so that the signature is good for nothing else. */
const statementOf = (hash: string): Buffer => Buffer.from(`pawl plugin ${SIGNATURE_VERSION} ${hash}`)

/** What `sha256sum` gives for the file, with LF line ends and no BOM. */
export function hashOfCode(source: string): string {
  return createHash('sha256').update(source).digest('hex')
}

export function publicKeyOf(key: KeyObject): string {
  return `ed25519:${createPublicKey(key).export({ format: 'jwk' }).x}`
}

export function makeKeyIfAbsent(path: string): void {
  if (existsSync(path)) return
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  writeFileSync(path, pem, { mode: 0o600, flag: 'wx' })
}

export function readKey(path: string): KeyObject {
  const pem = readUserFile(path, MAX_KEY_BYTES)
  try {
    const key = createPrivateKey(pem)
    if (key.asymmetricKeyType === 'ed25519') return key
  } catch {}
  throw new PawlError(
    'input',
    `${path} is no Ed25519 private key in PEM. "openssl genpkey -algorithm ed25519" makes one.`,
  )
}

export function signatureOf(hash: string, key: KeyObject): string {
  const signature = sign(null, statementOf(hash), key).toString('base64url')
  return `${JSON.stringify({ version: SIGNATURE_VERSION, key: publicKeyOf(key), signature }, null, 2)}\n`
}

/** The public key that signed this hash. Undefined for a signature that is absent, damaged or of other code. */
export function signerOf(hash: string, text: string): string | undefined {
  try {
    const { key, signature } = JSON.parse(text)
    const publicKey = createPublicKey({
      format: 'jwk',
      key: { kty: 'OKP', crv: 'Ed25519', x: PUBLIC_KEY.exec(key)?.[1] },
    })
    return verify(null, statementOf(hash), publicKey, Buffer.from(signature, 'base64url')) ? key : undefined
  } catch {
    return undefined
  }
}
