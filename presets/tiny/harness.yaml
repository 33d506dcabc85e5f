version: 1
description: For small models. A one-line prompt, the shell, one step.
loop: one-step
tools: [bash]
model:
  temperature: 0
  toolCalls: fenced
  blockTokens: 64
