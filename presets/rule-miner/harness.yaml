version: 1
description: Reads an agent's failed trials and writes one rule. Used by the method "rules".
loop: one-step
model:
  temperature: 0.7
