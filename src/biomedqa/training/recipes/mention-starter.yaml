# The cloze starter: conclusion sentences first, then titles. No filter, so it never learns BioMRC's.
model: mention-reader
encoder: sentence-transformers/all-MiniLM-L6-v2
train: $BIOMEDQA_DATA/pubtator/train.pubtator.gz
dev: $BIOMEDQA_DATA/pubtator/val.pubtator.gz
data_name: Unfiltered title questions from PubTator abstracts
data_credit: >-
  PubMed abstracts, courtesy of the U.S. National Library of Medicine, with entity annotations from NCBI's PubTator
  and from the makers of ChemDisGene, BC5CDR, BioRED, tmVar3, NCBI Disease, NLM-Gene, GNormPlus, Species-800 and
  BioCreative VI PM
data_terms: >-
  ChemDisGene is CC0, and BioCreative VI PM is a work of the US Government. The other annotations came from
  repositories under MIT or Apache-2.0, or with no licence stated.
  The copyright of PubMed abstracts may rest with their publishers.
forms: [rows, plain]
filters: none
max_dev: 1100
lora_rank: 32
batch_size: 48
encoder_lr: 1.0e-3
head_lr: 1.0e-3
weight_decay: 0.05
stages:
  - {sources: conclusion, max_examples: 40000, epochs: 1}
  - {sources: title, epochs: 2}
