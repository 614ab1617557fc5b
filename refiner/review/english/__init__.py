"""Reading a person's English by rule: `lexicon` to `tokens` to `mentions` to `requests`; `kinds` for any task."""
