"""The tables of Paul et al. (arXiv 2304.01904), run again and set beside the published figures."""
