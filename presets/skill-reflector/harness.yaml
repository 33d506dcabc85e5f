version: 1
description: Reads a batch of trials and patches one skill. Used by the method "skillopt".
loop: one-step
model:
  temperature: 0.7
