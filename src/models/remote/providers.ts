import type { Plugin } from '../../kernel/plugin.js'
import type { Environment, Provider } from '../model.js'
import { endpointOf } from './endpoint.js'
import { VENDORS, type Vendor } from './vendors.js'

/** Adds a provider for every kind of server that Pawl reaches over HTTP. */
export function remoteProviders(env: Environment): Plugin {
  return {
    name: 'remote-providers',
    inject: ['models'],
    apply(ctx) {
      for (const vendor of VENDORS) ctx.models.add(providerOf(vendor, env))
    },
  }
}

function providerOf(vendor: Vendor, env: Environment): Provider {
  return {
    name: vendor.name,
    keyVariable: vendor.hostedAt ? vendor.keyVariable : undefined,
    async open(name, options) {
      const endpoint = endpointOf(vendor, name, options.baseUrl, env)
      const { remoteModel } = await import('./remote-model.js')
      return remoteModel(endpoint, options)
    },
  }
}
