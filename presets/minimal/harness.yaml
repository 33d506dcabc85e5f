version: 1
description: A fixed prompt with no runtime context, a persistent shell and a text editor.
tools: [bash, editor]
