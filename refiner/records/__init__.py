"""The rows that commands exchange: traces, critic data, drafts and reflections."""
