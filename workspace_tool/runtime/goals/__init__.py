"""Goals: an approved plan as work that agents claim, prove and finish."""
