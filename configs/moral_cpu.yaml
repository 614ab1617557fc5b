# Moral Stories on a laptop. Give the training stories as train=FILE.
# The critic starts from an NLI model. It learns from rule-made flaws alone, since no rule can label a norm in new words.
task: moral
model: google/flan-t5-small
critic_model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
dev_size: 200

warmup_problems: 3000
critic_problems: 2000
interact_problems: 600
critic_mistakes: 0
interact_mistakes: 0
judge: rules
false_positive_rate: 0.05

draft_in: encoder
learning_rate: 5e-4
critic_learning_rate: 3e-5
max_output: 64
beams: 3
