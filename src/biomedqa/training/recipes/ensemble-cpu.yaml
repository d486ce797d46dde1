# Trains both small readers, then fits the weighting MLP on the abstracts held back from them.
model: weighted-ensemble
members: [aoa-cpu, scibert-max-cpu]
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
holdout: 0.08
epochs: 10
batch_size: 32
head_lr: 2.0e-3
