"""The loads behind `scripts/loads`. Each checks its answers, and returns its figures as text."""
