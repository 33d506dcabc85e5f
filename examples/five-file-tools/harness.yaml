version: 1
description: The set-up of the published rules loop. Five file tools, no shell, a one-line prompt and no rules yet.
tools: [list, read, write, mkdir, delete]
limits:
  steps: 20
