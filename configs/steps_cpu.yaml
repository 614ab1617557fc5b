# A starting point for your own table of question, steps and answer: train=FILE. Add task=my_task.py:MyTask for
# a task of your own. Each *_problems is how many are drawn, so rows are repeated if the file has fewer.
task: steps
model: google/flan-t5-small

# The warm-up leaves some rows unseen, so that the generator makes real mistakes for the critic to learn from.
warmup_share: 0.7
warmup_problems: 3000
critic_problems: 1500
interact_problems: 600

learning_rate: 5e-4
batch_size: 8
max_output: 160
critic_beams: 4
