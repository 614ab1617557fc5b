# Moral Stories on one GPU. Give the training stories as train=FILE.
task: moral
model: google/flan-t5-large
critic_model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
dev_size: 500

warmup_problems: 20000
critic_problems: 20000
interact_problems: 10000
rule_drafts: 2
critic_mistakes: 0
judge: rules
false_positive_rate: 0.05

draft_in: encoder
learning_rate: 1e-4
critic_learning_rate: 3e-5
dropout: true
save_steps: 1000
max_output: 64
