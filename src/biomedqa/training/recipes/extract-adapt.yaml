# Teach the extraction starter from a reviewer's corrections, in new columns too. Give --train and --papers.
model: field-extractor
start_from: starter
data_name: held-out papers

lora_rank: 16
variants: 7
epochs: 2
# A few held-out papers are too few to choose an epoch by, and an early one is too unsure to fill its cells.
keep: last
holdout: 0.1
batch_size: 4
encoder_lr: 6e-4
head_lr: 5e-3
warmup: 0.1
encoder_dropout: false
