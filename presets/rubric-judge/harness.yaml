version: 1
description: Says whether an agent's work meets a task's rubric. The first harness of a judge.
loop: one-step
model:
  temperature: 0
