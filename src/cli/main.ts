#!/usr/bin/env node
import module from 'node:module'

// From Node 22 on, later starts reuse the compiled code.
Reflect.get(module, 'enableCompileCache')?.()
await import('./program.js')
