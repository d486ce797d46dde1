# SciBERT-Max on the small encoder, reading names.
extends: aoa-cpu
model: scibert-max-reader
epochs: 1
