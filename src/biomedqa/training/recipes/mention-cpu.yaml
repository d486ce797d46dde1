# The starter, trained on for the PubCloze benchmark.
extends: mention-adapt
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
notes: >-
  The last stage trains on questions that passed BioMRC's frequency filter. Longer training on those teaches a reader
  to pass over a text's most frequent entity. For your own questions use the starter.
