# The yes/no classifier at a small budget, on BioASQ files alone. About six minutes on one core.
model: yesno-classifier
encoder: cross-encoder/nli-deberta-v3-xsmall
encoder_revision: a150876415327c80daeff35ca6f68f5ed8cf5c24
train: ["$BIOMEDQA_DATA/bioasq/golden/[1-7]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/8B*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/9B*.json"]
data_name: BioASQ 8B golden
data_credit: >-
  Trained on the golden batches of BioASQ 1B to 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
  Snippets are from PubMed, courtesy of the U.S. National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  Golden files hold about three times the snippets that competitors were given, so these are not leaderboard scores.
  The answer is always yes or no. Where no passage bears on the question, each votes "neither" and the score nears 0.5.
  Passages count alike whatever the size or quality of their study.

max_passages: 12
near_misses: 0.6
unrelated: 0.5

lora_rank: 8
epochs: 1
batch_size: 16
encoder_lr: 1.5e-3
head_lr: 1e-3
warmup: 0.1
encoder_dropout: false
precision: bf16
