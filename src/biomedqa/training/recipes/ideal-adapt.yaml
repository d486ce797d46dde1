# Adapts the ideal-answer starter to your own questions. Give --train and --dev.
model: sentence-ranker
start_from: starter
epochs: 2
batch_size: 8
encoder_lr: 2.0e-5
head_lr: 3.0e-4
encoder_dropout: false
