version: 1
description: Standard, and it can write and swap its own plugins while it runs.
extends: standard
plugins: [runtime-context, project-instructions, mcp, spill, compaction, creator]
