# SciBERT reading identifiers, in the stages of its authors' code: all frozen, then the top layer thawed. Needs a GPU.
model: scibert-max-reader
encoder: allenai/scibert_scivocab_uncased
train: biomrc:small:A:train
dev: biomrc:small:A:val
data_name: BioMRC Lite, Setting A
data_credit: Pappas et al. (2020), from PubMed abstracts annotated by PubTator
data_terms: >-
  BioMRC states no licence.
  The copyright of PubMed abstracts may rest with their publishers.
entity_mode: identifiers
epochs: 40
patience: 3
batch_size: 1
schedule: constant
warmup: 0
workers: 4
stages:
  - {train_layers: 0, head_lr: 1.0e-3}
  - {train_layers: 1, head_lr: 1.0e-4, encoder_lr: 1.0e-4}
