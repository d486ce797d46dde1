# Adapts the starter to your own field. Give --train and --dev: rows, or PubTator or BioC exports with no labels.
model: mention-reader
start_from: starter
sources: [title, conclusion]
forms: [rows, plain]
filters: none
max_examples: 4000
max_dev: 1100
epochs: 1
batch_size: 16
encoder_lr: 3.0e-5
head_lr: 3.0e-4
encoder_dropout: false
