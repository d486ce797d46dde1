# The AoA reader at a size that a laptop can train: a small encoder, names, own mentions.
model: aoa-reader
encoder: sentence-transformers/all-MiniLM-L6-v2
train: $BIOMEDQA_DATA/pubcloze/train.jsonl.gz
dev: $BIOMEDQA_DATA/pubcloze/val.jsonl.gz
data_name: PubCloze
data_credit: >-
  PubMed abstracts, courtesy of the U.S. National Library of Medicine, with entity annotations from NCBI's PubTator
  and from the makers of ChemDisGene, BC5CDR, BioRED, tmVar3, NCBI Disease, NLM-Gene, GNormPlus, Species-800 and
  BioCreative VI PM
data_terms: >-
  ChemDisGene is CC0, and BioCreative VI PM is a work of the US Government. The other annotations came from
  repositories under MIT or Apache-2.0, or with no licence stated.
  The copyright of PubMed abstracts may rest with their publishers.
window_overlap: 64
epochs: 2
batch_size: 12
encoder_lr: 1.5e-4
head_lr: 1.0e-3
clip: 5
encoder_dropout: false
