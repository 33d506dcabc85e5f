version: 1
description: The preset ptc, with limits that a small model on a CPU gets through in minutes.
extends: ptc
model: { temperature: 0, maxOutputTokens: 128 }
limits: { steps: 3 }
