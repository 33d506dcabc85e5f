prompt: help me with transfer
answer: transfer
