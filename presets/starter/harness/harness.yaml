version: 1
extends: standard
limits:
  steps: 30
