prompt: help me with account blocked
answer: account_blocked
