# Lu et al. (2022): BioBERT reading lower-cased names, the literal Eq. 15, BioMRC Lite in Setting A. Needs a GPU.
model: aoa-reader
encoder: dmis-lab/biobert-v1.1
train: biomrc:small:A:train
dev: biomrc:small:A:val
data_name: BioMRC Lite, Setting A
data_credit: Pappas et al. (2020), from PubMed abstracts annotated by PubTator
data_terms: >-
  BioMRC states no licence.
  The copyright of PubMed abstracts may rest with their publishers.
lowercase_names: true
matching: pieces
epochs: 40
patience: 3
batch_size: 30
encoder_lr: 1.0e-5
head_lr: 1.0e-3
schedule: constant
warmup: 0
clip: 5
train_embeddings: true
workers: 4
