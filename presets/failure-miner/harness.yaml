version: 1
description: Names the mistake in one failed trial. Used by "pawl mine" and the method "self-harness".
loop: one-step
model:
  temperature: 0
