# Adapts the evidence starter to questions whose context is their evidence. Give --train and --dev.
model: evidence-reader
start_from: starter
epochs: 2
batch_size: 8
encoder_lr: 2.0e-5
head_lr: 3.0e-4
encoder_dropout: false
