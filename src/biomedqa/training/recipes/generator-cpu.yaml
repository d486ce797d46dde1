# The paper's generator at a small budget: 1,200 examples, about six minutes on one core.
extends: generator-paper
encoder_revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
train: ["$BIOMEDQA_DATA/bioasq/golden/[5-7]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/8B1*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/[89]B*.json"]
data_name: BioASQ 8B golden, batch 1
data_credit: >-
  Trained on the golden batches of BioASQ 5B to 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  Answers are generated, and can state things that no passage says. Check each against its evidence.
  The dev figures are without exact answers, on golden files, so they are not leaderboard scores.

max_passages: 1
max_examples: 1200
with_exact_answer: 0.8
window_length: 256
max_candidates: 3
max_answer_tokens: 80
beams: 1

lora_rank: 16
epochs: 1
batch_size: 8
encoder_lr: 6e-4
encoder_dropout: false
precision: bf16
