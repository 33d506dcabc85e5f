version: 1
description: Says which of two attempts at a task is better. Used by the methods "rho" and "rhi".
loop: one-step
model:
  temperature: 0
