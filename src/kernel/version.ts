import { readFileSync } from 'node:fs'
import { packagePath } from './files.js'

export const PAWL_VERSION: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version
