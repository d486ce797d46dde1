# The factoid-qa starter: a low-rank update of a small SQuAD 2.0 reader.
model: span-reader
encoder: deepset/tinyroberta-squad2
encoder_revision: 12b287c9df677e28b07f0a023850dba68c997dbf
train: ["$BIOMEDQA_DATA/bioasq/golden/[1-57]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/[89]B*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/6B*.json", "$BIOMEDQA_DATA/bioasq/golden/10B*.json"]
corrections: $BIOMEDQA_DATA/bioasq/kudmis_corrections.tsv
data_name: BioASQ 8B and 9B golden
data_credit: >-
  Trained on the golden batches of BioASQ 1B to 5B and 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al.
  2015), with the label corrections of Yoon et al. 2021. Snippets and abstracts are from PubMed, courtesy of the U.S.
  National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The label corrections are under Apache-2.0.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  Golden files hold about three times the snippets that competitors were given, so these are not leaderboard scores.
  Answers are spans of the passages given; one that no passage states can't be found.

positives: 5
negatives: 1
near_misses: 0.3
cited_abstracts: ["$BIOMEDQA_DATA/bioasq/abstracts.jsonl.gz"]
other_papers: ["$BIOMEDQA_DATA/pubtator/train*"]
reranker_questions: 500

lora_rank: 16
epochs: 1
batch_size: 16
encoder_lr: 6e-4
head_lr: 4e-4
encoder_dropout: false
precision: bf16
