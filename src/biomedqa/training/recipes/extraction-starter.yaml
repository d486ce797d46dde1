# The extraction starter: a low-rank update of a small sentence encoder. About 50 minutes on one core.
model: field-extractor
encoder: sentence-transformers/all-MiniLM-L12-v2
encoder_revision: a50ef00143b4d5391434df20ae11632588ac25be
train:
  - $BIOMEDQA_DATA/trials/pico-corpus.train.jsonl.gz
  - $BIOMEDQA_DATA/trials/trialsieve.train.jsonl.gz
  # Its abstracts are short and few, and it alone covers all diseases, so it counts twice.
  - $BIOMEDQA_DATA/trials/ebm-nlp.train.jsonl.gz
  - $BIOMEDQA_DATA/trials/ebm-nlp.train.jsonl.gz
  - $BIOMEDQA_DATA/trials/phee.dev.jsonl.gz
dev:
  - $BIOMEDQA_DATA/trials/pico-corpus.dev.jsonl.gz
  - $BIOMEDQA_DATA/trials/trialsieve.dev.jsonl.gz
test: ["$BIOMEDQA_DATA/trials/*.test.jsonl.gz"]
other_questions: ["$BIOMEDQA_DATA/bioasq/golden/[1-5]B*.json"]
data_name: PICO-Corpus and TrialSieve
data_credit: >-
  Trained on PICO-Corpus (Mutinda et al. 2022), TrialSieve (Kartchner et al. 2025), EBM-NLPmod (Nye et al. 2018, Hu et
  al. 2023) and PHEE (Sun et al. 2022), each labelled by its authors' annotators, and on the wording of BioASQ's
  questions (Tsatsaronis et al. 2015). Labels for arms, study design and most adverse events come from patterns, and the
  wordings of columns are model-written. Abstracts are from PubMed, courtesy of the U.S. National Library of Medicine.
data_terms: >-
  TrialSieve is under CC0 and PHEE under MIT. PICO-Corpus and EBM-NLPmod state no terms. BioASQ's data is reported as
  CC BY 2.5. The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  It was trained on abstracts of trials, a third of them in breast cancer. Arms, study design and adverse events have
  no reliable score, since no corpus labels them in full.

wordings: 9000

lora_rank: 32
epochs: 3
batch_size: 6
encoder_lr: 8e-4
head_lr: 2e-3
warmup: 0.05
encoder_dropout: false
precision: bf16
