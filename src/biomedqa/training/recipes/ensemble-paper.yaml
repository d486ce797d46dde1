# Lu et al.'s whole system. Unlike theirs, the MLP is fitted on abstracts held back from both readers. Needs a GPU.
model: weighted-ensemble
members: [aoa-paper, scibert-max-paper]
train: biomrc:small:A:train
dev: biomrc:small:A:val
data_name: BioMRC Lite, Setting A
data_credit: Pappas et al. (2020), from PubMed abstracts annotated by PubTator
data_terms: >-
  BioMRC states no licence.
  The copyright of PubMed abstracts may rest with their publishers.
holdout: 0.05
epochs: 40
patience: 3
batch_size: 30
head_lr: 1.0e-3
schedule: constant
warmup: 0
