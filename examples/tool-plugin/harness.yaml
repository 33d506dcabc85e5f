version: 1
description: Standard, with a tool from a plugin that has full access.
extends: standard
