version: 1
description: Writes one small edit of a harness. Used by the methods "self-harness" and "rho".
loop: one-step
model:
  temperature: 0.7
