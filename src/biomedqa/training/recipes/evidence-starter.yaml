# The evidence starter: a low-rank update of a small entailment model. About 80 minutes on one core with bf16.
model: evidence-reader
encoder: cross-encoder/nli-deberta-v3-xsmall
encoder_revision: a150876415327c80daeff35ca6f68f5ed8cf5c24
train:
  - $BIOMEDQA_DATA/bioasq/golden/[1-57]B*.json
  - $BIOMEDQA_DATA/claims/pubmedqa.train.json.gz
  - $BIOMEDQA_DATA/claims/scifact.train.jsonl.gz
  - $BIOMEDQA_DATA/effects/train.jsonl.gz
  - $BIOMEDQA_DATA/fulltext/covidqa.train.json.gz
  - $BIOMEDQA_DATA/pubtator/train.pubtator.gz
dev:
  - $BIOMEDQA_DATA/bioasq/golden/[689]B*.json
  - $BIOMEDQA_DATA/claims/pubmedqa.dev.json.gz
  - $BIOMEDQA_DATA/claims/scifact.dev.jsonl.gz
  - $BIOMEDQA_DATA/effects/dev.jsonl.gz
test:
  - $BIOMEDQA_DATA/bioasq/golden/10B*.json
  - $BIOMEDQA_DATA/fulltext/covidqa.dev.json.gz
  - $BIOMEDQA_DATA/trials/[pt][ir]*.dev.jsonl.gz
  - $BIOMEDQA_DATA/trials/*.test.jsonl.gz
cited_abstracts:
  - $BIOMEDQA_DATA/bioasq/abstracts.jsonl.gz
  - $BIOMEDQA_DATA/claims/scifact.corpus.jsonl.gz
data_name: BioASQ 6B, 8B and 9B, PubMedQA, SciFact and Evidence Inference
data_credit: >-
  Trained on BioASQ 1B to 5B and 7B (Tsatsaronis et al. 2015), PubMedQA (Jin et al. 2019), SciFact (Wadden et al. 2020),
  Evidence Inference 2.0 (DeYoung et al. 2020) and COVID-QA (Möller et al. 2020), each labelled by its authors' experts
  or annotators, and on questions made from the titles and section labels of PubMed abstracts, courtesy of the U.S.
  National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ. PubMedQA and Evidence Inference are under
  MIT, SciFact's claims under CC BY 4.0 and its abstracts under ODC-By, and COVID-QA under Apache-2.0. The copyright of
  abstracts and papers may rest with their publishers.
notes: >-
  It judges one sentence at a time, so it misses a finding that takes several. It knows nothing of a study's size or
  quality.

lora_rank: 16
epochs: 1
batch_size: 12
encoder_lr: 1e-3
head_lr: 1.5e-3
warmup: 0.04
encoder_dropout: false
stages:
  - {mix: stances}
  - {mix: search, seed: 1, batch_size: 10, encoder_lr: 7e-4, head_lr: 1e-3}
