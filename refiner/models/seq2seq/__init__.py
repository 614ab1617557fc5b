"""Trainable encoder-decoder models, with the fast path for T5."""
