# The recipe of Paul et al. (arXiv 2304.01904) for logic, for a GPU: as mwp_paper, on the 1,000 published puzzles alone.
task: snlr
notation: paper
model: google/flan-t5-base
train: snlr:train
dev: snlr:val

warmup_share: 0.1
warmup_problems: 2000
critic_problems: 10000
critic_mistakes: 0
interact_problems: 20000
interact_rounds: 3
feedback: oracle
exploration: nucleus
top_p: 0.5

draft_in: encoder
learning_rate: 1e-4
batch_size: 8
dropout: true
freeze_embeddings: false
save_steps: 1000
max_output: 96
beams: 1
