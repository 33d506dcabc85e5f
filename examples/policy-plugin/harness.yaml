version: 1
description: Standard, with isolated middleware that refuses to edit a file that was not read.
extends: standard
