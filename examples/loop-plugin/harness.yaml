version: 1
description: Standard, with an isolated loop that stops a batch of calls at its first failure.
extends: standard
