version: 1
description: Standard's abilities behind the single tool run_code.
extends: standard
plugins: [runtime-context, project-instructions, mcp, spill, compaction, ptc]
