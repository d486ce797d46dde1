# Yoon et al.'s factoid system: BioBERT, first tuned on SQuAD, on corrected training data.
# Add `--abstracts EXPORT...` for the paper's full-abstract setting. The paper gives no hyperparameters.
extends: factoid-starter
encoder: dmis-lab/biobert-base-cased-v1.1-squad
encoder_revision: null

normalise_answers: false
positives: null
negatives: 0
near_misses: 0
cited_abstracts: []
other_papers: []
reranker_questions: 0

lora_rank: 0
epochs: 3
batch_size: 12
encoder_lr: 2e-5
head_lr: 2e-5
encoder_dropout: true
train_embeddings: true
precision: auto
