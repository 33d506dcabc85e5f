version: 1
description: Sums up the older part of a long session. Used by the plugin "compaction".
loop: one-step
