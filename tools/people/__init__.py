"""Fits the `human` knowledge model and bot to real estimates, and checks them against those."""
