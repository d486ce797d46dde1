# The ideal-answer starter: a sentence ranker on a small re-ranking model. About five minutes on one core.
model: sentence-ranker
encoder: cross-encoder/ms-marco-MiniLM-L6-v2
encoder_revision: 233902d25c440f23af6f7d6e94d2946bac0bee0a
train: ["$BIOMEDQA_DATA/bioasq/golden/[4-7]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/8B*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/9B*.json"]
data_name: BioASQ 8B golden
data_credit: >-
  Trained on the golden batches of BioASQ 4B to 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
  Snippets are from PubMed, courtesy of the U.S. National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  Golden files hold about three times the snippets that competitors were given, and their references include
  participants' answers, so these are not leaderboard scores. Answers are sentences quoted from the passages.
  They are chosen to match a reference answer, and do not weigh one study against another.

max_passages: 12
with_exact_answer: 0.4
with_distractors: 0.1
relevance_margin: 5

lora_rank: 8
train_layers: 2
epochs: 1
batch_size: 4
encoder_lr: 1e-3
head_lr: 6e-3
encoder_dropout: false
precision: bf16
