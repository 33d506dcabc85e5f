version: 1
description: The everyday coding agent.
tools: [bash, read, write, edit]
plugins: [runtime-context, project-instructions, compaction]
