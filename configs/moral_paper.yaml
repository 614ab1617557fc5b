# The recipe of Paul et al. (arXiv 2304.01904) for moral norms, for a GPU: as mwp_paper. Give the stories as train=FILE.
task: moral
model: google/flan-t5-base

warmup_share: 0.1
warmup_problems: 5000
critic_problems: 25000
critic_mistakes: 0
judge: rules
interact_problems: 50000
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
max_output: 64
beams: 1
