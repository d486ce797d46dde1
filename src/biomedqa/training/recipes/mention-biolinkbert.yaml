# The mention reader on BioLinkBERT, for BioMRC Lite. Needs a GPU.
model: mention-reader
encoder: michiyasunaga/BioLinkBERT-base
train: biomrc:small:A:train
dev: biomrc:small:A:val
data_name: BioMRC Lite, Setting A
data_credit: Pappas et al. (2020), from PubMed abstracts annotated by PubTator
data_terms: >-
  BioMRC states no licence.
  The copyright of PubMed abstracts may rest with their publishers.
epochs: 3
batch_size: 32
encoder_lr: 3.0e-5
head_lr: 1.0e-3
weight_decay: 0.05
workers: 4
