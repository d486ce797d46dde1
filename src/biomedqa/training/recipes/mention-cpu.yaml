extends: aoa-cpu
model: mention-reader
clip: 1
