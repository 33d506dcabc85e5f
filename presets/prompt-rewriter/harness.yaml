version: 1
description: Rewrites a system prompt from comparisons of its versions. Used by the method "rhi".
loop: one-step
model:
  temperature: 0.7
